"""From the bytes of a CSV or Excel file to text cells under a header."""

"""People's marks: the desk, the audit, workbooks and checks."""

"""From text cells to responses, keys, lexicons and marks."""

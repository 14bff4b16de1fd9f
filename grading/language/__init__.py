"""What the words of a response say: spelling, and the terms that guards and acta-plus compare."""

"""The plain values that pass between layers: settings, references and predictions."""

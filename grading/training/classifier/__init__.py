"""The classifier of BERT and DAPT: its network, training and explanations."""

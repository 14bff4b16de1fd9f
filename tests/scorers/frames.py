"""Short ways to write the frames that a model takes."""

import pandas as pd


def marks(*rows: tuple[str, float], item: str = "q1") -> pd.DataFrame:
    return pd.DataFrame(
        {
            "examinee_id": [f"e{number}" for number in range(len(rows))],
            "item_id": item,
            "response": [response for response, _ in rows],
            "question": "",
            "score": [float(score) for _, score in rows],
        }
    ).astype({"examinee_id": str, "item_id": str, "response": str, "question": str})


def asked(*responses: str, item: str = "q1") -> pd.DataFrame:
    return marks(*[(response, float("nan")) for response in responses], item=item)


RIGHT = ["gout", "acute gout", "gouty arthritis", "gout flare", "podagra", "gout attack"]
WRONG = ["cellulitis", "septic arthritis", "fracture", "bunion", "acute sprain", "osteomyelitis"]
GOUT = marks(*[(text, 1) for text in RIGHT], *[(text, 0) for text in WRONG])

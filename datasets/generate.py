"""Write this folder's exported and generated tables: python datasets/generate.py"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris, load_wine


def iris() -> pd.DataFrame:
    bunch = load_iris()
    columns = ["sepal_length", "sepal_width", "petal_length", "petal_width"]
    table = pd.DataFrame(bunch.data, columns=columns)
    return table.assign(species=bunch.target_names[bunch.target])


def iris_with_holes() -> pd.DataFrame:
    table = iris().drop(columns="species")
    return table.mask(np.random.RandomState(0).random_sample(table.shape) < 0.08)


def wine() -> pd.DataFrame:
    bunch = load_wine(as_frame=True)
    return bunch.data.assign(cultivar=bunch.target_names[bunch.target])


def planted_outliers() -> pd.DataFrame:
    usual = np.random.RandomState(0).standard_normal((200, 2))
    planted = [[7, 7], [-8, 6], [6, -8], [-7, -7], [0, 10]]
    table = pd.DataFrame(np.vstack([usual, planted]).round(3), columns=["x", "y"])
    return table.assign(planted=[0] * len(usual) + [1] * len(planted))


def customers(rows: int = 400) -> pd.DataFrame:
    random = np.random.RandomState(0)
    table = pd.DataFrame(
        {
            "customer_id": [f"C{number:04}" for number in range(1, rows + 1)],
            "joined": np.datetime64("2022-01-01") + random.randint(0, 1000, rows),
            "plan": random.choice(["basic", "plus", "premium"], rows, p=[0.5, 0.3, 0.2]),
            "age": pd.Series(random.randint(18, 80, rows), dtype="Int64"),
            "orders": random.poisson(6, rows),
            "complaints": random.poisson(1.2, rows),
        }
    )
    risk = 9 * table.complaints / (table.orders + 1) + 1.5 * (table.plan == "basic") - 4.5
    table["left"] = np.where(risk + random.logistic(size=rows) > 0, "yes", "no")
    table["age"] = table.age.mask(random.random_sample(rows) < 0.1)
    return table


if __name__ == "__main__":
    for make in (iris, iris_with_holes, wine, planted_outliers, customers):
        make().to_csv(Path(__file__).with_name(f"{make.__name__}.csv"), index=False)

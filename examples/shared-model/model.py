from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier

irises = load_iris()
forest = RandomForestClassifier(20, random_state=0).fit(irises.data, irises.target)


def main(measurements: list[float]) -> str:
    return str(irises.target_names[forest.predict([measurements])[0]])

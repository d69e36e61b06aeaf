"""Run scikit-learn experiments from a YAML file."""

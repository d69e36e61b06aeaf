"""Models, steps and metrics as data. Nothing here imports scikit-learn until asked."""

# Mixed columns with blanks, a derived column, and a threshold tuned for F1 on training folds.
dataset:
  path: ../../datasets/customers.csv
  target: left
  id: customer_id
  derive: {complaint_rate: complaints / (orders + 1)}
model:
  name: logistic_regression
  threshold: f1
evaluation:
  metrics: [f1, precision, recall, roc_auc]

# An MLflow server, in an environment of its own: it needs a newer pyarrow than TFX allows.
if [ ! -x .tools/mlflow/bin/mlflow ]; then
  .tools/bin/uv venv --quiet --python .venv/bin/python .tools/mlflow
  .tools/bin/uv pip install --quiet --python .tools/mlflow "$(grep -m1 -o '^mlflow-skinny==[^ ]*' constraints.txt | sed s/-skinny//)"
fi
export MLFLOW_SERVER="$PWD/.tools/mlflow/bin/mlflow"

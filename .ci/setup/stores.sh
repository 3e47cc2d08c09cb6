# Object stores for the tests to start on loopback: SeaweedFS for S3, and an emulator of Google's.
if [ ! -x .tools/stores/bin/gcp-storage-emulator ]; then
  micromamba create --yes --quiet --prefix "$PWD/.tools/seaweedfs" --channel conda-forge seaweedfs
  .tools/bin/uv venv --quiet --clear --python .venv/bin/python .tools/stores
  .tools/bin/uv pip install --quiet --python .tools/stores gcp-storage-emulator
fi
export PATH="$PATH:$PWD/.tools/seaweedfs/bin:$PWD/.tools/stores/bin"

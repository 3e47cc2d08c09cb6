# A real Kubernetes API server, with etcd, kubectl and kustomize, to check the manifests against.
if [ ! -x .tools/kubernetes/bin/kube-apiserver ]; then
  micromamba create --yes --quiet --prefix "$PWD/.tools/kubernetes" --channel conda-forge \
    kubernetes-server=1.34 kubernetes-client=1.34 etcd kustomize openssl
fi
export PATH="$PATH:$PWD/.tools/kubernetes/bin"

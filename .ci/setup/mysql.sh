# Debian's MariaDB, without its service. The tests start it on loopback for ML Metadata.
if [ ! -x /usr/sbin/mariadbd ]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends mariadb-server-core > /dev/null
fi
export PATH="$PATH:/usr/sbin"

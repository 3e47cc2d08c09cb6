# Debian's MariaDB, without its service. The tests start it on loopback for ML Metadata.
# mariadb-install-db needs my_print_defaults, which comes with the client.
if [ ! -x /usr/sbin/mariadbd ] || [ ! -x /usr/bin/my_print_defaults ]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    mariadb-server-core mariadb-client-core > /dev/null
fi
export PATH="$PATH:/usr/sbin"

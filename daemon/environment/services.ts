import type { Service } from "../../core/environment/settings.ts";
import { DEPENDENCIES } from "./places.ts";

interface Server {
  /** Makes the data in `$D` if it is not there, and returns once connections are taken. */
  start: string;
  /** Returns once the data is whole on disk and the process is gone. */
  stop: string;
  env: Record<string, string>;
}

const MYSQL_URL = "mysql://root@127.0.0.1:3306/test";
const REDIS = "redis-cli -h 127.0.0.1 -p 6379";
const AWAIT_EXIT = 'while kill -0 "$pid" 2>/dev/null; do sleep 0.02; done';
/** `catalog.ts` makes the library, and says why. */
const NOT_ROOT = `if [ "$EUID" = 0 ]; then
  export LD_PRELOAD=$(dirname "$(readlink -f "$(command -v pg_ctl)")")/../lib/not-root.so
fi`;

/** Each listens on its sandbox's own loopback, which nothing outside can reach. */
const SERVERS: Record<Service, Server> = {
  mysql: {
    start:
      `options="--no-defaults --datadir=$D/data --innodb-flush-log-at-trx-commit=0 --user=$(id -un)"
[ -d "$D/data" ] || mysqld $options --initialize-insecure
mysqld $options --daemonize --bind-address=127.0.0.1 --socket=/tmp/mysql.sock --mysqlx=OFF \\
  --skip-log-bin --pid-file="$D/pid" --log-error="$D/log.err"
mysql --no-defaults -h 127.0.0.1 -u root -e 'create database if not exists test'`,
    stop: `pid=$(cat "$D/pid"); kill "$pid"; ${AWAIT_EXIT}`,
    env: { DATABASE_URL: MYSQL_URL, MYSQL_URL, MYSQL_HOST: "127.0.0.1" },
  },
  postgres: {
    start: `${NOT_ROOT}
if [ ! -d "$D/data" ]; then
  initdb -D "$D/data" -U postgres -A trust -E UTF8 --locale=C --no-sync
  echo 'create database test' | postgres --single -F -D "$D/data" postgres
fi
pg_ctl -D "$D/data" -l "$D/log" -w start \\
  -o '-F -p 5432 -h 127.0.0.1 -k /tmp -c dynamic_shared_memory_type=mmap'`,
    stop: `${NOT_ROOT}
pid=$(head -1 "$D/data/postmaster.pid"); pg_ctl -D "$D/data" -m fast stop; ${AWAIT_EXIT}`,
    env: {
      DATABASE_URL: "postgresql://postgres:postgres@127.0.0.1:5432/test",
      PGHOST: "127.0.0.1",
      PGPORT: "5432",
      PGUSER: "postgres",
      PGPASSWORD: "postgres",
      PGDATABASE: "test",
    },
  },
  redis: {
    start:
      `redis-server --daemonize yes --bind 127.0.0.1 --dir "$D" --pidfile "$D/pid" --logfile "$D/log"
for _ in $(seq 1500); do [ "$(${REDIS} ping 2>&1)" != PONG ] || exit 0; sleep 0.02; done; false`,
    stop: `pid=$(cat "$D/pid"); ${REDIS} shutdown save; ${AWAIT_EXIT}`,
    env: { REDIS_URL: "redis://127.0.0.1:6379" },
  },
};

/** With both databases, `DATABASE_URL` is PostgreSQL's. */
export function serviceVariables(services: Service[]): Record<string, string> {
  const used = Object.entries(SERVERS).filter(([name]) => services.includes(name as Service));
  return Object.assign({}, ...used.map(([, { env }]) => env));
}

export function serviceScript(service: Service, action: "start" | "stop"): string {
  return `set -e; D=${DEPENDENCIES}/services/${service}; mkdir -p "$D"; exec >/dev/null
trap '[ $? = 0 ] || tail -qn 3 "$D"/log* >&2 2>/dev/null' EXIT
${SERVERS[service][action]}`;
}

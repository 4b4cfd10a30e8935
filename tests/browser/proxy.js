// Debian's nginx in front of a server, with TLS and under a path.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { run, scratch, until } from "./harness.js";

/** The server is told the proxy's origin, so that must be known before either runs. */
export async function reserveOrigin() {
  const holder = createServer().listen(0, "127.0.0.1");
  await once(holder, "listening");
  const release = () => once(holder.close(), "close");
  return { origin: `https://127.0.0.1:${holder.unref().address().port}`, release };
}

/** Forwards to the address `http` until the test `t` ends, and gives the site's public URL. */
export async function startProxy(t, { origin, release }, http) {
  const folder = scratch(t);
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=127.0.0.1";
  const files = ["-keyout", "key.pem", "-out", "cert.pem"];
  execFileSync("openssl", [...request.split(" "), ...files], { cwd: folder, stdio: "pipe" });
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  writeFileSync(
    `${folder}/nginx.conf`,
    `daemon off; master_process off; pid nginx.pid; error_log stderr emerg; events {}
    http {
      access_log off; ${temporary.map((it) => `${it}_temp_path ${it};`).join(" ")}
      server {
        listen ${new URL(origin).host} ssl;
        ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location /arena/ {
          proxy_pass http://${http}/;
          proxy_http_version 1.1;
          proxy_set_header Upgrade $http_upgrade;
          proxy_set_header Connection $http_connection;
          proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
        }
      }
    }`,
  );
  await release();
  run(t, "nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"]);
  // It writes that file once it listens.
  await until("nginx", () => existsSync(`${folder}/nginx.pid`));
  return `${origin}/arena`;
}

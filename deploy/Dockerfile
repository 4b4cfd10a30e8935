# From the repository's root: docker build -f deploy/Dockerfile -t bunchwire .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path crates/cli --root /built

FROM debian:bookworm-slim
RUN useradd --uid 10001 --no-create-home bunchwire && install -d -o bunchwire /var/lib/bunchwire
COPY --from=build /built/bin/bunchwire /usr/local/bin/
# A number, so that Kubernetes can tell that it is not root.
USER 10001
EXPOSE 7777/udp
ENTRYPOINT ["bunchwire", "server", "--json", "--state-dir", "/var/lib/bunchwire"]

//! What a game asks to have served, and where it then is.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use axum::body::Bytes;
use prometheus_client::registry::Registry;

use crate::host::{HostError, system_seed};

const TOKEN_CHARS: std::ops::RangeInclusive<usize> = 16..=256;

/// What [`ServerHost::serve`](crate::host::ServerHost::serve) puts on an HTTP port.
///
/// | Path | Has | Needs the token |
/// |---|---|---|
/// | `/` | The dashboard, with the server's console | Yes |
/// | `/metrics` | Metrics for Prometheus | No |
/// | `/healthz` | 200 while the server ticks, or else 503 | No |
/// | `/socket` | A WebSocket for players in browsers | No |
///
/// ```
/// # use bunchwire::host::Site;
/// let site = Site::local(7780).allow_origin("https://game.example");
/// let site = site.file("/motd", "text/plain", "Welcome");
/// ```
#[must_use]
pub struct Site {
    pub(super) addr: SocketAddr,
    pub(super) token: String,
    pub(super) origins: Vec<String>,
    pub(super) proxies: Vec<String>,
    pub(super) files: Vec<(String, File)>,
    pub(super) metrics: Vec<Arc<Registry>>,
}

#[derive(Clone)]
pub(super) struct File {
    pub content_type: &'static str,
    pub bytes: Bytes,
}

impl Site {
    /// A site that only this machine can reach. Port 0 takes a free port.
    ///
    /// It answers only to `localhost`, names under that, IP addresses and the hosts of allowed origins, since
    /// anyone can point another name at loopback.
    pub fn local(port: u16) -> Self {
        Self::at((Ipv4Addr::LOCALHOST, port).into())
    }

    /// A site at any address. It has no TLS, so a public one belongs behind a proxy that does.
    pub fn at(addr: SocketAddr) -> Self {
        let token = hex::encode(&system_seed()[..16]);
        Self {
            addr,
            token,
            origins: Vec::new(),
            proxies: Vec::new(),
            files: Vec::new(),
            metrics: Vec::new(),
        }
    }

    /// Sets the dashboard's token, which otherwise is random: 16 to 256 letters, digits or `-._~`.
    ///
    /// A request gives it as `?token=` or `Authorization: Bearer`. It is never a cookie, so another site cannot
    /// make a browser send it.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { token: token.into(), ..self }
    }

    /// Lets pages from another origin, such as `https://game.example`, use the WebSocket. A site on
    /// loopback then answers to that host name too, as it must behind a proxy.
    pub fn allow_origin(mut self, origin: &str) -> Self {
        self.origins.push(origin.into());
        self
    }

    /// Believes the `X-Forwarded-For` header of a proxy at this IP address, or of any in a network such
    /// as `10.0.0.0/8`. Limits for each host, and the login hook, then go by the address that it forwards.
    ///
    /// The peer is the last address in the header that is not itself trusted. The header is ignored from anyone
    /// else, and `Forwarded` is always ignored.
    pub fn trust_proxy(mut self, proxy: &str) -> Self {
        self.proxies.push(proxy.into());
        self
    }

    /// Adds the game's own metrics to `/metrics`. The game keeps a clone of each, and updates it from any thread.
    ///
    /// The path needs no token, so put no player's name in a label. The prefix `bunchwire` is taken. A
    /// registry is read on the site's thread, and is left out of a scrape in which one of its collectors fails.
    ///
    /// ```
    /// use bunchwire::host::Site;
    /// use bunchwire::host::prometheus_client::metrics::counter::Counter;
    /// use bunchwire::host::prometheus_client::registry::Registry;
    ///
    /// let (mut registry, goals) = (Registry::with_prefix("soccer"), <Counter>::default());
    /// registry.register("goals", "Goals scored", goals.clone());
    /// let site = Site::local(7780).metrics(registry);
    ///
    /// goals.inc(); // soccer_goals_total 1
    /// ```
    pub fn metrics(mut self, registry: impl Into<Arc<Registry>>) -> Self {
        self.metrics.push(registry.into());
        self
    }

    /// Serves a file of the game's at `path`, such as `/play`, to anyone. The paths in the table
    /// and under `/dashboard/` are taken. Gzipped `bytes` arrive unpacked.
    pub fn file(
        mut self,
        path: &str,
        content_type: &'static str,
        bytes: impl AsRef<[u8]> + Send + 'static,
    ) -> Self {
        let file = File { content_type, bytes: Bytes::from_owner(bytes) };
        self.files.push((format!("/{}", path.trim_start_matches('/')), file));
        self
    }

    pub(super) fn check_token(&self) -> Result<(), HostError> {
        // These characters mean the same in a URL, a header and a shell.
        let is_plain = self.token.chars().all(|c| c.is_ascii_alphanumeric() || "-._~".contains(c));
        (is_plain && TOKEN_CHARS.contains(&self.token.len())).then_some(()).ok_or(HostError::Token)
    }
}

/// Where a [`Site`] is being served.
#[derive(Clone)]
#[non_exhaustive]
pub struct Dashboard {
    /// The address, with the port that it got.
    pub addr: SocketAddr,
    /// Whoever has this has the server's console.
    pub token: String,
}

impl Dashboard {
    /// The link that opens it on this machine, with the token.
    pub fn url(&self) -> String {
        let mut addr = self.addr;
        if addr.ip().is_unspecified() {
            let (v4, v6) = (Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into());
            addr.set_ip(if addr.is_ipv4() { v4 } else { v6 });
        }
        format!("http://{addr}/?token={}", self.token)
    }
}

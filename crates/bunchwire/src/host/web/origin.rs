//! Which pages may use a site, and under which names.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::host::HostError;

/// A page's scheme, host and port, spelled as a browser does.
#[derive(PartialEq)]
struct WebOrigin {
    scheme: String,
    host: String,
    /// None for the scheme's own.
    port: Option<u16>,
}

impl WebOrigin {
    fn parse(text: &str) -> Option<Self> {
        let (scheme, authority) = text.split_once("://")?;
        Self::new(scheme, authority)
    }

    fn new(scheme: &str, authority: &str) -> Option<Self> {
        let scheme = word(scheme, "+-.")?;
        let usual_port = match &*scheme {
            "http" => Some(80),
            "https" => Some(443),
            // These name a socket, and never a page.
            "ws" | "wss" => return None,
            _ => None,
        };
        let (host, port) = host_and_port(authority)?;
        Some(Self { scheme, host, port: port.filter(|_| port != usual_port) })
    }
}

fn host_and_port(authority: &str) -> Option<(String, Option<u16>)> {
    let (host, port) = match authority.rsplit_once(':') {
        Some((host, port)) if !authority.ends_with(']') => (host, Some(port.parse().ok()?)),
        _ => (authority, None),
    };
    let host = match host.strip_prefix('[') {
        Some(ip) => format!("[{}]", ip.strip_suffix(']')?.parse::<Ipv6Addr>().ok()?),
        None => word(host, "-._")?,
    };
    Some((host, port))
}

/// `text` in lower case, if it is made of ASCII letters, digits and these marks.
fn word(text: &str, marks: &str) -> Option<String> {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
    (is_plain && !text.is_empty()).then(|| text.to_ascii_lowercase())
}

pub(super) struct Origins {
    allowed: Vec<WebOrigin>,
    is_on_loopback: bool,
}

impl Origins {
    pub fn new(site: IpAddr, allowed: &[String]) -> Result<Self, HostError> {
        let parse = |text: &String| {
            WebOrigin::parse(text.trim_end_matches('/'))
                .ok_or_else(|| HostError::Origin(text.clone()))
        };
        let allowed = allowed.iter().map(parse).collect::<Result<_, _>>()?;
        Ok(Self { allowed, is_on_loopback: site.to_canonical().is_loopback() })
    }

    /// Whether the site goes by this `Host` header.
    pub fn answers_to(&self, authority: &str) -> bool {
        !self.is_on_loopback
            || host_and_port(authority).is_some_and(|(host, _)| {
                self.is_own(&host) || self.allowed.iter().any(|allowed| allowed.host == host)
            })
    }

    /// Whether a request with these `Origin` and `Host` headers may have a WebSocket.
    pub fn welcomes(&self, origin: &str, authority: &str) -> bool {
        let Some(origin) = WebOrigin::parse(origin) else { return false };
        let site = WebOrigin::new(&origin.scheme, authority).filter(|site| self.is_own(&site.host));
        self.allowed.contains(&origin) || site == Some(origin)
    }

    /// Anyone can point a name of theirs at loopback, and so bring their page to a site that is meant
    /// for this machine alone. They cannot with `localhost`, or with an address.
    fn is_own(&self, host: &str) -> bool {
        let is_address = host.starts_with('[') || host.parse::<Ipv4Addr>().is_ok();
        !self.is_on_loopback || is_address || host.rsplit('.').next() == Some("localhost")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_public_site_takes_its_own_pages_under_any_name() {
        let origins = Origins::new(Ipv4Addr::UNSPECIFIED.into(), &[]).unwrap();
        assert!(origins.answers_to("game.example"));
        assert!(origins.welcomes("https://game.example", "Game.Example:443"));
        assert!(!origins.welcomes("https://game.example", "game.example:7780"));
        assert!(!origins.welcomes("https://other.example", "game.example"));
    }
}

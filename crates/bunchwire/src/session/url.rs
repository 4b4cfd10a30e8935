//! Unreal's URLs: `[protocol://][host[:port]][/map][?option[=value]]...[#portal]`.

use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};
use std::str::FromStr;

use crate::limits::STRING_UNITS;

const PROTOCOLS: [&str; 2] = ["unreal", "bunchwire"];

/// Where to connect, and the options that the server's login hook sees.
///
/// This is not a web URL: every option starts with `?`, and is read as it is written. Only one that
/// starts with `?=` is percent-decoded, which is how a value with `?` or `#` is printed.
///
/// ```
/// # use bunchwire::*;
/// let mut url: Url = "play.example:7777?PlayerName=Ann".parse()?;
/// url.set_option("Team", "Red")?;
/// assert_eq!((url.player_name(), url.option("team")), (Some("Ann"), Some("Red")));
///
/// // Text that a player typed goes in as an option, and never through `format!`.
/// let url = Url::default().with_option("PlayerName", "Ann#1234")?;
/// assert_eq!(url.to_string(), "?=PlayerName=Ann%231234");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Url {
    host: Option<String>,
    port: Option<u16>,
    map: Option<String>,
    options: Vec<(String, String)>,
    portal: Option<String>,
}

/// Why text is not a URL, or cannot go in one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UrlError {
    /// It would not fit a login message.
    #[error("the URL is too long: keep it under {STRING_UNITS} characters")]
    TooLong,
    /// It holds a line break, an escape or the like.
    #[error("the URL holds the control character {0:?}: remove it")]
    ControlCharacter(char),
    /// The text before `://`.
    #[error("unknown protocol {0:?}: write bunchwire:// or unreal://, or leave it out")]
    Protocol(String),
    /// The text where the host belongs.
    #[error("{0:?} is not a host: write a name or an address, such as 127.0.0.1 or [::1]")]
    Host(String),
    /// An IPv6 address, whose colons cannot be told from the port's.
    #[error("an IPv6 address goes in brackets: write [{0}], and any port after them")]
    BareIpv6(Ipv6Addr),
    /// The text where the port belongs.
    #[error("{0:?} is not a port: write a number from 1 to 65535, and start each option with `?`")]
    Port(String),
    /// An option's name.
    #[error("{0:?} cannot name an option: write a word without `?`, `#`, `=` or a leading `-`")]
    OptionName(String),
    /// The name of an option that starts with `?=`, and whose value cannot be decoded.
    #[error("the value of {0:?} is not percent-encoded UTF-8: after `?=`, write `%` as %25")]
    OptionValue(String),
}

impl Url {
    /// The server's name or address, without brackets. A local URL such as `?closed` has none.
    pub fn host(&self) -> Option<&str> {
        self.host.as_deref()
    }

    /// The port, if one was written.
    pub fn port(&self) -> Option<u16> {
        self.port
    }

    /// The map's path, with its leading slash.
    pub fn map(&self) -> Option<&str> {
        self.map.as_deref()
    }

    /// The text after `#`, which names where in the map to arrive.
    pub fn portal(&self) -> Option<&str> {
        self.portal.as_deref()
    }

    /// An option's value, which is empty for a bare one. Names ignore case.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.options().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// Each option's name and value, in the order last set.
    pub fn options(&self) -> impl Iterator<Item = (&str, &str)> {
        self.options.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Adds or replaces an option, whose value is any text without control characters. On an error
    /// the URL is unchanged.
    pub fn set_option(&mut self, name: &str, value: &str) -> Result<(), UrlError> {
        *self = self.clone().with_option(name, value)?;
        Ok(())
    }

    /// This URL with an option added or replaced, as by [`set_option`](Self::set_option).
    pub fn with_option(mut self, name: &str, value: &str) -> Result<Self, UrlError> {
        check_name(name)?;
        self.replace_option(name, value);
        check_text(&self.to_string())?;
        Ok(self)
    }

    /// Removes an option, if it is there.
    pub fn remove_option(&mut self, name: &str) {
        self.options.retain(|(known, _)| !known.eq_ignore_ascii_case(name));
    }

    /// The `PlayerName` option, or else Unreal's `Name`. An empty one counts as absent.
    pub fn player_name(&self) -> Option<&str> {
        ["PlayerName", "Name"].iter().filter_map(|key| self.option(key)).find(|it| !it.is_empty())
    }

    /// The map, options and portal alone, as a login carries them.
    pub fn without_address(&self) -> Url {
        Url { host: None, port: None, ..self.clone() }
    }

    /// The same URL with another's host and port.
    pub(super) fn at_address_of(&self, other: &Url) -> Url {
        Url { host: other.host.clone(), port: other.port, ..self.clone() }
    }

    /// The server's address, if the host is an IP address or `localhost`. No name is looked up.
    pub fn socket_addr(&self, default_port: u16) -> Option<SocketAddr> {
        let (host, port) = (self.host()?, self.port.unwrap_or(default_port));
        if host.eq_ignore_ascii_case("localhost") {
            return Some((Ipv4Addr::LOCALHOST, port).into());
        }
        match host.parse::<Ipv4Addr>() {
            Ok(ip) => Some((ip, port).into()),
            Err(_) => scoped_ipv6(host, port).map(Into::into),
        }
    }

    /// A URL of nothing but `host[:port]`.
    pub(super) fn at(address: &str) -> Result<Self, UrlError> {
        if let Ok(ip) = address.parse() {
            return Err(UrlError::BareIpv6(ip));
        }
        let (host, port) = match address.rsplit_once(':') {
            Some((host, port)) if !port.contains(']') => (host, Some(port)),
            _ => (address, None),
        };
        let in_name = |c: char| c.is_alphanumeric() || matches!(c, '.' | '-' | '_');
        let host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
            Some(ip) if scoped_ipv6(ip, 0).is_some() => ip,
            None if !host.is_empty() && host.chars().all(in_name) => host,
            _ => return Err(UrlError::Host(address.into())),
        };
        let port = port.map(parse_port).transpose()?;
        Ok(Self { host: Some(host.into()), port, ..Self::default() })
    }

    fn replace_option(&mut self, name: &str, value: &str) {
        self.remove_option(name);
        self.options.push((name.into(), value.into()));
    }

    fn parse_option(&mut self, option: &str) -> Result<(), UrlError> {
        if let Some((name, value)) = option.strip_prefix('=').and_then(|it| it.split_once('=')) {
            let value = unescape(value).ok_or_else(|| UrlError::OptionValue(name.into()))?;
            check_name(name).and(check_text(&value))?;
            self.replace_option(name, &value);
            return Ok(());
        }
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        match name.strip_prefix('-') {
            Some(name) => self.remove_option(name),
            None if name.is_empty() => return Err(UrlError::OptionName(option.into())),
            None => self.replace_option(name, value),
        }
        Ok(())
    }
}

impl FromStr for Url {
    type Err = UrlError;

    fn from_str(text: &str) -> Result<Self, UrlError> {
        check_text(text)?;
        let (text, portal) = text.split_once('#').unwrap_or((text, ""));
        let (place, options) = text.split_once('?').unwrap_or((text, ""));
        let place = without_protocol(place)?;
        let (address, map) = place.split_once('/').unwrap_or((place, ""));
        // Unreal doubles the slash between a host and a map's full path.
        let map = map.trim_start_matches('/');

        let mut url = Url {
            map: (!map.is_empty()).then(|| format!("/{map}")),
            portal: (!portal.is_empty()).then(|| portal.into()),
            ..if address.is_empty() { Url::default() } else { Url::at(address)? }
        };
        for option in options.split('?').filter(|option| !option.is_empty()) {
            url.parse_option(option)?;
        }
        Ok(url)
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host() {
            Some(host) if host.contains(':') => write!(f, "[{host}]")?,
            host => f.write_str(host.unwrap_or_default())?,
        }
        if let Some(port) = self.port {
            write!(f, ":{port}")?;
        }
        f.write_str(self.map().unwrap_or_default())?;
        for option in self.options() {
            match option {
                (name, "") => write!(f, "?{name}")?,
                (name, value) if value.contains(['?', '#']) => {
                    write!(f, "?={name}={}", escape(value))?
                }
                (name, value) => write!(f, "?{name}={value}")?,
            }
        }
        self.portal().map_or(Ok(()), |portal| write!(f, "#{portal}"))
    }
}

fn check_text(text: &str) -> Result<(), UrlError> {
    // On the wire a terminator takes the last unit.
    if text.encode_utf16().nth(STRING_UNITS - 1).is_some() {
        return Err(UrlError::TooLong);
    }
    text.chars().find(|c| c.is_control()).map_or(Ok(()), |c| Err(UrlError::ControlCharacter(c)))
}

fn check_name(name: &str) -> Result<(), UrlError> {
    if name.is_empty() || name.starts_with('-') || name.contains(['?', '#', '=']) {
        return Err(UrlError::OptionName(name.into()));
    }
    Ok(())
}

/// Encodes no more than it must, so that what was parsed never prints longer than it was.
fn escape(value: &str) -> String {
    value.replace('%', "%25").replace('?', "%3F").replace('#', "%23")
}

fn unescape(value: &str) -> Option<String> {
    let mut parts = value.split('%');
    let mut bytes = Vec::from(parts.next()?);
    for part in parts {
        let (digits, rest) = part.split_at_checked(2)?;
        bytes.extend(hex::decode(digits).ok()?.into_iter().chain(rest.bytes()));
    }
    String::from_utf8(bytes).ok()
}

fn without_protocol(place: &str) -> Result<&str, UrlError> {
    match place.split_once("://").filter(|(name, _)| !name.contains('/')) {
        Some((name, rest)) if PROTOCOLS.iter().any(|it| it.eq_ignore_ascii_case(name)) => Ok(rest),
        Some((name, _)) => Err(UrlError::Protocol(name.into())),
        None => Ok(place),
    }
}

fn parse_port(text: &str) -> Result<u16, UrlError> {
    text.parse().ok().filter(|&port| port != 0).ok_or_else(|| UrlError::Port(text.into()))
}

/// Only a socket address has room for the zone of `fe80::1%3`.
fn scoped_ipv6(host: &str, port: u16) -> Option<SocketAddrV6> {
    format!("[{host}]:{port}").parse().ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn url(text: &str) -> Url {
        text.parse().unwrap()
    }

    #[test]
    fn every_part_is_read() {
        let url =
            url("Unreal://play.example:7000//Game/Maps/Dock?Name=Ann Lee?listen?a=b=%20&c#Gate");
        assert_eq!((url.host(), url.port()), (Some("play.example"), Some(7000)));
        assert_eq!((url.map(), url.portal()), (Some("/Game/Maps/Dock"), Some("Gate")));
        let options: Vec<_> = url.options().collect();
        assert_eq!(options, [("Name", "Ann Lee"), ("listen", ""), ("a", "b=%20&c")]);
        assert_eq!(
            url.without_address().to_string(),
            "/Game/Maps/Dock?Name=Ann Lee?listen?a=b=%20&c#Gate"
        );
    }

    #[test]
    fn a_map_that_looks_like_a_protocol_is_still_a_map() {
        for text in ["unreal://h/a://b", "h/a://b", "/a://b"] {
            assert_eq!(url(text).map(), Some("/a://b"));
        }
    }

    #[test]
    fn a_local_url_has_no_host() {
        for text in ["", "?closed", "/Map?x", "?Home=http://elsewhere"] {
            assert_eq!(url(text).host(), None, "{text}");
        }
    }

    #[test]
    fn later_options_replace_and_remove_earlier_ones_in_any_case() {
        let url = url("h?Team=1?Skin=2?TEAM=3?-skin");
        assert_eq!((url.option("team"), url.option("Skin")), (Some("3"), None));
    }

    #[test]
    fn the_player_name_falls_back_to_unreals_option() {
        assert_eq!(url("h?playername=001?Name=b").player_name(), Some("001"));
        assert_eq!(url("h?PlayerName=?Name=b").player_name(), Some("b"));
        assert_eq!(url("h?Name").player_name(), None);
    }

    #[test]
    fn only_literals_and_localhost_have_a_socket_address() {
        let addr = |text| url(text).socket_addr(7777).map(|addr| addr.to_string());
        assert_eq!(addr("LocalHost").unwrap(), "127.0.0.1:7777");
        assert_eq!(addr("127.0.0.2:9").unwrap(), "127.0.0.2:9");
        assert_eq!(addr("[::1]").unwrap(), "[::1]:7777");
        assert_eq!(addr("[fe80::1%3]:9?x").unwrap(), "[fe80::1%3]:9");
        assert_eq!(addr("play.example"), None);
    }

    #[test]
    fn mistakes_are_named() {
        let error = |text: &str| text.parse::<Url>().unwrap_err();
        assert_eq!(error("http://h"), UrlError::Protocol("http".into()));
        assert_eq!(error("::1"), UrlError::BareIpv6(Ipv6Addr::LOCALHOST));
        assert_eq!(error("h:70000"), UrlError::Port("70000".into()));
        assert_eq!(error("h:0"), UrlError::Port("0".into()));
        assert_eq!(error("h?=x"), UrlError::OptionName("=x".into()));
        assert_eq!(error("h?a=\x1b"), UrlError::ControlCharacter('\x1b'));
        assert_eq!(error(&"h".repeat(STRING_UNITS)), UrlError::TooLong);
        for host in [":7777", "[::1", "[h]", "[::1]x", "a b"] {
            assert_eq!(error(host), UrlError::Host(host.into()));
        }
    }

    #[test]
    fn only_an_option_that_asks_for_it_is_percent_decoded() {
        let url = url("h?=a=Ann%231234%3f+%C3%A9?b=Ann%231234?c=100%?d=Who?#1234");
        let options: Vec<_> = url.options().collect();
        assert_eq!(
            options,
            [("a", "Ann#1234?+é"), ("b", "Ann%231234"), ("c", "100%"), ("d", "Who")]
        );
        assert_eq!(url.to_string(), "h?=a=Ann%231234%3F+é?b=Ann%231234?c=100%?d=Who#1234");
    }

    #[test]
    fn what_is_decoded_is_checked_too() {
        let error = |text: &str| text.parse::<Url>().unwrap_err();
        for text in ["?=a=100%", "?=a=%zz", "?=a=%ff", "?=a=%2é"] {
            assert_eq!(error(text), UrlError::OptionValue("a".into()));
        }
        assert_eq!(error("?=a=%0A"), UrlError::ControlCharacter('\n'));
        assert_eq!(error("?=-a=1"), UrlError::OptionName("-a".into()));
    }

    #[test]
    fn an_option_that_does_not_fit_changes_nothing() {
        let mut changed = url("h?a=1");
        for value in ["x\n", "x?\n", &"x".repeat(STRING_UNITS), &"#".repeat(STRING_UNITS / 3)] {
            assert!(changed.set_option("a", value).is_err());
        }
        assert!(changed.set_option("-a", "").is_err());
        assert_eq!(changed, url("h?a=1"));
    }

    proptest! {
        #[test]
        fn any_value_comes_back_and_smuggles_nothing_in(value in r"([?#=%23F -]|\PC){0,12}") {
            let url = url(&url("h").with_option("a", &value)?.to_string());
            prop_assert_eq!(Vec::from_iter(url.options()), [("a", &*value)]);
            prop_assert_eq!(url.portal(), None);
        }

        #[test]
        fn what_parses_prints_back_to_itself(
            text in r"(unreal://)?(h|\[::1\])?(:7)?[/?]?([/?#=:aAé %-]|\?=a=|%23|%25){0,12}"
        ) {
            if let Ok(parsed) = text.parse::<Url>() {
                let local = parsed.without_address();
                prop_assert_eq!(parsed.to_string().parse(), Ok(parsed));
                prop_assert_eq!(local.to_string().parse(), Ok(local));
            }
        }
    }
}

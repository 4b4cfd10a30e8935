//! Join tickets: a matchmaker's signed word that a player may join one server, for a while.
//!
//! A ticket is a JWT signed with HS256, so a matchmaker in any language can issue one.

mod claims;

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use base64ct::{Base64UrlUnpadded, Encoding};
use jwt_compact::alg::{Hs256, Hs256Key, Hs256Signature};
use jwt_compact::{Algorithm, AlgorithmExt, AlgorithmSignature, Header, UntrustedToken};
use serde_json::{Map, Value};

use self::claims::Claims;
use super::url::{Url, UrlError};
use crate::link::PublicKey;

/// How far the matchmaker's clock may be ahead of the server's, for a ticket with `nbf`.
const LEEWAY: Duration = Duration::from_secs(60);

/// RFC 7518 asks for a secret as long as the hash.
const SECRET_BYTES: usize = 32;

/// What a matchmaker vouches for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ticket {
    /// The player's unique id, by which a kept controller is found.
    pub unique_id: String,
    /// The player's name.
    pub name: String,
    /// Where the server listens. Beside a `server_host`, only the port counts. What a verified
    /// ticket does not say of it is zero.
    pub server_addr: SocketAddr,
    /// The host name by which players reach the server, if not by its IP address.
    pub server_host: Option<String>,
    /// The server's public key. No server with another key takes the ticket.
    pub server_key: PublicKey,
    /// The Unix time from which the ticket is refused. It is rounded down to a second.
    pub expires: Duration,
}

impl Ticket {
    /// Lets the player with this id and name join the server with this address and key, until `expires`.
    pub fn new(
        unique_id: impl Into<String>,
        name: impl Into<String>,
        server_addr: SocketAddr,
        server_key: PublicKey,
        expires: Duration,
    ) -> Self {
        let (unique_id, name) = (unique_id.into(), name.into());
        Self { unique_id, name, server_addr, server_host: None, server_key, expires }
    }

    fn address(&self) -> String {
        match &self.server_host {
            Some(host) => format!("{host}:{}", self.server_addr.port()),
            None => self.server_addr.to_string(),
        }
    }
}

/// Why a ticket is refused, in words for the player, or why a secret is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TicketError {
    /// Its time has passed.
    #[error("your join ticket has expired: find a match again")]
    Expired,
    /// Its `nbf` claim lies more than a minute in the future.
    #[error("your join ticket is not valid yet: try again in a moment")]
    Early,
    /// It names another server's key.
    #[error("your join ticket is for another server: find a match again")]
    OtherServer,
    /// It was changed, or not signed with this secret and HS256.
    #[error("your join ticket was not signed by this server's matchmaker: find a match again")]
    BadSignature,
    /// Its claims have a version that this build does not know.
    #[error("your join ticket has version {0}, which this server cannot read: find a match again")]
    Version(u32),
    /// The matchmaker left out a claim, or gave it an unfit value.
    #[error("the matchmaker made your join ticket wrongly: its claim `{name}` must be {expected}")]
    Claim {
        /// The claim.
        name: &'static str,
        /// What it must be, in words.
        expected: &'static str,
    },
    /// Its header has `crit`, which demands extensions of JWT. None is known here.
    #[error("the matchmaker made your join ticket wrongly: its header must not have `crit`")]
    Extension,
    /// It is not a JWT.
    #[error("your join ticket is damaged: find a match again")]
    Malformed,
    /// The secret given to [`TicketKey::new`] has only this many bytes.
    #[error("the ticket secret has {0} bytes: use at least {SECRET_BYTES} random ones")]
    ShortSecret(usize),
}

/// The secret that a matchmaker shares with its servers. Never give it to a client.
///
/// ```
/// # use bunchwire::*;
/// # use bunchwire::testkit::Testbed;
/// # let mut bed = Testbed::new(Setup::new(Schema::builder().build()?), 0)?;
/// # let (secret, addr, server_key) = ([7; 32], Testbed::SERVER_ADDR, bed.server.public_key());
/// # let expires = bed.now() + std::time::Duration::from_secs(30);
/// let key = TicketKey::new(&secret)?;
/// bed.server.require_tickets(key.clone());
///
/// // The matchmaker:
/// let url = key.issue(&Ticket::new("account-7", "Ann", addr, server_key, expires))?;
///
/// let ann = bed.add_client("Ann");
/// bed[ann].open(&url)?;
/// bed.run_until(|bed| bed[ann].state() == ClientState::Joined);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct TicketKey(Hs256Key);

impl TicketKey {
    /// Takes a secret of at least 32 bytes.
    pub fn new(secret: &[u8]) -> Result<Self, TicketError> {
        if secret.len() < SECRET_BYTES {
            return Err(TicketError::ShortSecret(secret.len()));
        }
        Ok(Self(Hs256Key::new(secret)))
    }

    /// The URL for the player to open: `ADDR?PlayerName=..?ServerKey=..?Ticket=..`.
    ///
    /// Whoever holds it can join as that player until it expires.
    pub fn issue(&self, ticket: &Ticket) -> Result<Url, UrlError> {
        Url::at(&ticket.address())?
            .with_option("PlayerName", &ticket.name)?
            .with_option("ServerKey", &ticket.server_key.to_string())?
            .with_option("Ticket", &self.sign(Claims::of(ticket)))
    }

    /// Checks a URL's `Ticket` option, on the server with that public key, at the Unix time `now`.
    pub fn verify(
        &self,
        token: &str,
        server_key: PublicKey,
        now: Duration,
    ) -> Result<Ticket, TicketError> {
        self.check(token, server_key, Some(now))
    }

    /// Without a time, checks everything else.
    pub(super) fn check(
        &self,
        token: &str,
        server_key: PublicKey,
        now: Option<Duration>,
    ) -> Result<Ticket, TicketError> {
        let claims = self.open(token)?;
        let (ticket, not_before) = (claims.ticket_for(server_key)?, claims.not_before()?);
        match now {
            Some(now) if now >= ticket.expires => Err(TicketError::Expired),
            Some(now) if now < not_before.saturating_sub(LEEWAY) => Err(TicketError::Early),
            _ => Ok(ticket),
        }
    }

    fn sign(&self, claims: Value) -> String {
        let (header, claims) =
            (Header::empty().with_token_type("JWT"), jwt_compact::Claims::new(claims));
        Hs256.token(&header, &claims, &self.0).expect("strings and numbers always make JSON")
    }

    /// The claims of a token that this secret has signed. The library's own validator would read
    /// the times among them, and not say which is at fault.
    fn open(&self, text: &str) -> Result<Claims, TicketError> {
        let token = UntrustedToken::<Map<String, Value>>::try_from(text).ok();
        let (token, (signed, _)) =
            token.zip(text.rsplit_once('.')).ok_or(TicketError::Malformed)?;
        let signature = token.signature_bytes();
        // `try_from_slice` panics on any other length.
        let is_signed = token.algorithm() == Hs256.name()
            && Hs256Signature::LENGTH.is_some_and(|length| length.get() == signature.len())
            && Hs256Signature::try_from_slice(signature)
                .is_ok_and(|it| Hs256.verify_signature(&it, &self.0, signed.as_bytes()));
        if !is_signed {
            return Err(TicketError::BadSignature);
        }
        if token.header().other_fields.contains_key("crit") {
            return Err(TicketError::Extension);
        }
        let json =
            signed.split_once('.').and_then(|(_, it)| Base64UrlUnpadded::decode_vec(it).ok());
        let claims = json.and_then(|json| serde_json::from_slice(&json).ok());
        claims.map(Claims).ok_or(TicketError::Malformed)
    }
}

impl fmt::Debug for TicketKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TicketKey(..)")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const SERVER: PublicKey = PublicKey([7; 32]);
    const NOW: Duration = Duration::from_secs(1_800_000_000);

    fn key() -> TicketKey {
        TicketKey::new(&[b's'; 32]).unwrap()
    }

    fn ticket() -> Ticket {
        Ticket {
            unique_id: "account:42".into(),
            name: "Zoë".into(),
            server_addr: "[::1]:7777".parse().unwrap(),
            server_host: None,
            server_key: SERVER,
            expires: NOW + Duration::from_secs(60),
        }
    }

    fn token(ticket: &Ticket) -> String {
        key().issue(ticket).unwrap().option("Ticket").unwrap().into()
    }

    #[test]
    fn the_url_holds_all_that_a_client_needs() {
        let url = key().issue(&ticket()).unwrap().to_string();
        let start = format!("[::1]:7777?PlayerName=Zoë?ServerKey={}?Ticket=", "07".repeat(32));
        assert_eq!(key().verify(url.strip_prefix(&start).unwrap(), SERVER, NOW), Ok(ticket()));
    }

    #[test]
    fn a_ticket_signed_by_another_implementation_is_accepted() {
        let token = concat!(
            "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJ2ZXIiOjEsInN1YiI6ImFjY291bnQ6NDIiLCJuYW1",
            "lIjoiWm9cdTAwZWIiLCJhZGRyIjoiWzo6MV06Nzc3NyIsImtleSI6IjA3MDcwNzA3MDcwNzA3MDcwNzA",
            "3MDcwNzA3MDcwNzA3MDcwNzA3MDcwNzA3MDcwNzA3MDcwNzA3MDcwNzA3MDciLCJleHAiOjE4MDAwMDA",
            "wNjB9.0dWrDrL3NpwDrOpVMKA-6UoRSaJyVH5VJawsoVsZtdc",
        );
        assert_eq!(key().verify(token, SERVER, NOW), Ok(ticket()));
    }

    #[test]
    fn a_ticket_is_good_for_one_server_until_it_expires() {
        let (token, expires) = (token(&ticket()), ticket().expires);
        assert!(key().verify(&token, SERVER, expires - Duration::from_millis(1)).is_ok());
        assert_eq!(key().verify(&token, SERVER, expires), Err(TicketError::Expired));
        assert_eq!(key().verify(&token, PublicKey([8; 32]), NOW), Err(TicketError::OtherServer));
    }

    #[test]
    fn the_farthest_expiry_is_still_in_the_future() {
        let token = token(&Ticket { expires: Duration::MAX, ..ticket() });
        assert!(key().verify(&token, SERVER, NOW).is_ok());
    }

    #[test]
    fn forgeries_are_refused() {
        let (mine, theirs) = (token(&ticket()), token(&Ticket { name: "Eve".into(), ..ticket() }));
        let [mine, theirs] = [&mine, &theirs].map(|token| token.split('.').collect::<Vec<_>>());
        let spliced = [mine[0], theirs[1], mine[2]].join(".");
        let algorithm_none = ["eyJhbGciOiJub25lIn0", mine[1], ""].join(".");
        let unsigned = [mine[0], mine[1], ""].join(".");
        for forged in [spliced, algorithm_none, unsigned] {
            assert_eq!(key().verify(&forged, SERVER, NOW), Err(TicketError::BadSignature));
        }
        let stranger = TicketKey::new(&[b't'; 32]).unwrap();
        assert_eq!(stranger.verify(&mine.join("."), SERVER, NOW), Err(TicketError::BadSignature));
        assert_eq!(key().verify("a.b", SERVER, NOW), Err(TicketError::Malformed));
    }

    #[test]
    fn signed_claims_are_checked_too() {
        let verify = |claims| key().verify(&key().sign(claims), SERVER, NOW);
        assert_eq!(verify(json!({"ver": 2})), Err(TicketError::Version(2)));
        let mut claims = Claims::of(&Ticket { expires: NOW * 2, ..ticket() });
        claims["nbf"] = json!((NOW + LEEWAY).as_secs() + 1);
        assert_eq!(verify(claims), Err(TicketError::Early));
    }

    #[test]
    fn a_server_may_be_reached_by_name() {
        let server_addr = "0.0.0.0:7000".parse().unwrap();
        let at = |host: &str| Ticket { server_addr, server_host: Some(host.into()), ..ticket() };
        let ticket = at("eu.play.example");
        let url = key().issue(&ticket).unwrap();
        assert_eq!((url.host(), url.port()), (Some("eu.play.example"), Some(7000)));
        assert_eq!(key().verify(&token(&ticket), SERVER, NOW), Ok(ticket));
        assert_eq!(key().issue(&at("h?Admin")), Err(UrlError::Host("h?Admin:7000".into())));
    }

    #[test]
    fn short_secrets_are_refused() {
        assert_eq!(TicketKey::new(&[0; 31]).unwrap_err(), TicketError::ShortSecret(31));
    }
}

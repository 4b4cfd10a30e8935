//! Join tickets: a matchmaker's signed word that a player may join one server, for a while.
//!
//! A ticket is a JWT signed with HS256, so a matchmaker in any language can issue one.

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use chrono::{DateTime, Utc};
use jwt_compact::alg::{Hs256, Hs256Key};
use jwt_compact::{AlgorithmExt, Claims, Header, UntrustedToken, ValidationError};
use serde::{Deserialize, Serialize};

use super::url::{Url, UrlError};
use crate::link::PublicKey;

const CLAIMS_VERSION: u32 = 1;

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
    /// Where the server listens.
    pub server_addr: SocketAddr,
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
        Self { unique_id: unique_id.into(), name: name.into(), server_addr, server_key, expires }
    }
}

/// Why a ticket is refused, in words for the player, or why a secret is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TicketError {
    /// Its time has passed.
    #[error("your join ticket has expired: find a match again")]
    Expired,
    /// Its `nbf` claim lies in the future.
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
    /// It is not a JWT, or lacks a claim.
    #[error("your join ticket is damaged: find a match again")]
    Malformed,
    /// The secret given to [`TicketKey::new`] has only this many bytes.
    #[error("the ticket secret has {0} bytes: use at least {SECRET_BYTES} random ones")]
    ShortSecret(usize),
}

/// The claims besides the standard `exp`.
#[derive(Serialize, Deserialize)]
struct JoinClaims {
    ver: u32,
    sub: String,
    name: String,
    addr: SocketAddr,
    #[serde(with = "hex")]
    key: [u8; 32],
}

/// Read first, because another version may have other claims.
#[derive(Deserialize)]
struct Versioned {
    ver: u32,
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
        let mut claims = Claims::new(JoinClaims {
            ver: CLAIMS_VERSION,
            sub: ticket.unique_id.clone(),
            name: ticket.name.clone(),
            addr: ticket.server_addr,
            key: ticket.server_key.0,
        });
        claims.expiration = Some(date_of(ticket.expires));

        let mut url: Url = ticket.server_addr.to_string().parse()?;
        url.set_option("PlayerName", &ticket.name)?;
        url.set_option("ServerKey", &ticket.server_key.to_string())?;
        url.set_option("Ticket", &self.sign(&claims))?;
        Ok(url)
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
        let token = UntrustedToken::new(token).map_err(|_| TicketError::Malformed)?;
        let Versioned { ver } = self.claims(&token)?.custom;
        if ver != CLAIMS_VERSION {
            return Err(TicketError::Version(ver));
        }
        let claims = self.claims::<JoinClaims>(&token)?;
        let expiration = claims.expiration.ok_or(TicketError::Malformed)?;
        let JoinClaims { sub, name, addr, key, .. } = claims.custom;
        if key != server_key.0 {
            return Err(TicketError::OtherServer);
        }
        if now.is_some_and(|now| date_of(now) >= expiration) {
            return Err(TicketError::Expired);
        }
        if claims.not_before.zip(now).is_some_and(|(start, now)| date_of(now) < start) {
            return Err(TicketError::Early);
        }
        let expires = Duration::from_secs(expiration.timestamp().unsigned_abs());
        Ok(Ticket::new(sub, name, addr, server_key, expires))
    }

    fn sign(&self, claims: &Claims<impl Serialize>) -> String {
        let header = Header::empty().with_token_type("JWT");
        Hs256.token(&header, claims, &self.0).expect("strings and numbers always make JSON")
    }

    fn claims<T>(&self, token: &UntrustedToken<'_>) -> Result<Claims<T>, TicketError>
    where
        T: serde::de::DeserializeOwned,
    {
        match Hs256.validator(&self.0).validate(token) {
            Ok(token) => Ok(token.into_parts().1),
            Err(ValidationError::MalformedClaims(_)) => Err(TicketError::Malformed),
            Err(_) => Err(TicketError::BadSignature),
        }
    }
}

impl fmt::Debug for TicketKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TicketKey(..)")
    }
}

fn date_of(unix_time: Duration) -> DateTime<Utc> {
    let seconds = i64::try_from(unix_time.as_secs()).ok();
    seconds.and_then(|it| DateTime::from_timestamp(it, 0)).unwrap_or(DateTime::<Utc>::MAX_UTC)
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
        for forged in [spliced, algorithm_none] {
            assert_eq!(key().verify(&forged, SERVER, NOW), Err(TicketError::BadSignature));
        }
        let stranger = TicketKey::new(&[b't'; 32]).unwrap();
        assert_eq!(stranger.verify(&mine.join("."), SERVER, NOW), Err(TicketError::BadSignature));
        assert_eq!(key().verify("a.b", SERVER, NOW), Err(TicketError::Malformed));
    }

    #[test]
    fn signed_claims_are_checked_too() {
        let verify = |claims| key().verify(&key().sign(&Claims::new(claims)), SERVER, NOW);
        assert_eq!(verify(json!({"ver": 2})), Err(TicketError::Version(2)));
        let mut claims =
            json!({"ver": 1, "sub": "a", "name": "a", "addr": "[::1]:1", "key": "07".repeat(32)});
        assert_eq!(verify(claims.clone()), Err(TicketError::Malformed), "it must expire");
        claims["exp"] = json!(NOW.as_secs() + 9);
        claims["nbf"] = json!(NOW.as_secs() + 1);
        assert_eq!(verify(claims), Err(TicketError::Early));
    }

    #[test]
    fn short_secrets_and_unfit_names_are_refused() {
        assert_eq!(TicketKey::new(&[0; 31]).unwrap_err(), TicketError::ShortSecret(31));
        let error = key().issue(&Ticket { name: "a?Admin".into(), ..ticket() });
        assert_eq!(error, Err(UrlError::OptionValue("PlayerName".into())));
    }
}

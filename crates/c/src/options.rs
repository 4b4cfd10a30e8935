//! Making an endpoint from its options.

use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use bunchwire::config::Config;
use bunchwire::host::{ClientHost, KeyStore, ServerHost, system_seed};
use bunchwire::{Client, Envelope, Schema, SecretKey, Server, Setup, TicketKey};

use crate::bw_status::*;
use crate::endpoint::{Endpoint, Side};
use crate::error::Result;
use crate::saving::Saving;

/// What `bw_options` says, once its pointers have been followed.
#[derive(Default)]
pub struct Options<'a> {
    pub ini_files: Vec<&'a str>,
    pub settings: Vec<&'a str>,
    pub transport: Transport<'a>,
    pub loads_maps: bool,
    pub killcam_length: Duration,
    pub reviews_logins: bool,
    pub ticket_secret: Option<&'a [u8]>,
}

pub enum Transport<'a> {
    Udp { listen: Option<&'a str>, state_dir: Option<&'a str> },
    Caller { key: Option<[u8; 32]>, seed: Option<[u8; 32]> },
}

impl Default for Transport<'_> {
    fn default() -> Self {
        Self::Udp { listen: None, state_dir: None }
    }
}

impl Options<'_> {
    pub fn server(self, schema: Schema) -> Result<Endpoint> {
        let (setup, warnings) = self.setup(schema)?;
        let side = match self.transport {
            Transport::Udp { listen, state_dir } => {
                let keys = key_store(state_dir)?;
                Side::UdpServer(Box::new(match listen {
                    Some(listen) => ServerHost::bind(&setup, listen_addr(listen)?, keys)?,
                    None => ServerHost::listen(&setup, keys)?,
                }))
            }
            Transport::Caller { key, seed } => {
                Side::Server(Box::new(Server::new(&setup, secret(key), or_random(seed))?))
            }
        };
        let mut endpoint =
            Endpoint::new(side, setup.schema, setup.settings.net_server_max_tick_rate, warnings);
        let keeps_key = matches!(
            self.transport,
            Transport::Udp { state_dir: Some(_), .. } | Transport::Caller { key: Some(_), .. }
        );
        endpoint.saving = Saving::new(keeps_key || setup.settings.envelope == Envelope::Plain);
        let server = endpoint.side.server()?;
        server.keep_for_killcams(self.killcam_length);
        if self.reviews_logins {
            endpoint.logins.review(server);
        }
        if let Some(secret) = self.ticket_secret {
            server.require_tickets(TicketKey::new(secret)?);
            endpoint.needs_wall_clock = true;
        }
        Ok(endpoint)
    }

    pub fn client(self, schema: Schema) -> Result<Endpoint> {
        let (setup, warnings) = self.setup(schema)?;
        let mut side = match self.transport {
            Transport::Udp { listen: Some(_), .. } => {
                return Err(BW_ERROR_INVALID.because("`listen` is for a server"));
            }
            Transport::Udp { state_dir, .. } => {
                Side::UdpClient(Box::new(ClientHost::new(&setup, key_store(state_dir)?)?))
            }
            Transport::Caller { key, seed } => {
                Side::Client(Box::new(Client::new(&setup, secret(key), or_random(seed))?))
            }
        };
        side.client()?.set_manual_loading(self.loads_maps);
        Ok(Endpoint::new(side, setup.schema, setup.settings.max_net_tick_rate, warnings))
    }

    fn setup(&self, schema: Schema) -> Result<(Setup, Vec<String>)> {
        let (mut config, mut setup) = (Config::default(), Setup::new(schema));
        self.ini_files.iter().try_for_each(|path| config.read_file(Path::new(path)))?;
        self.settings.iter().try_for_each(|assignment| config.set(assignment))?;
        setup.settings = config.settings()?;
        Ok((setup, config.warnings()))
    }
}

fn key_store(state_dir: Option<&str>) -> Result<Option<KeyStore>> {
    let open = |dir: &str| KeyStore::open((!dir.is_empty()).then(|| Path::new(dir)));
    Ok(state_dir.map(open).transpose()?)
}

fn listen_addr(text: &str) -> Result<SocketAddr> {
    text.parse().map_err(|_| {
        let fix = "write an IP address and a port, as in 0.0.0.0:7777 or [::1]:0";
        BW_ERROR_INVALID.because(format_args!("cannot listen at {text:?}: {fix}"))
    })
}

fn or_random(bytes: Option<[u8; 32]>) -> [u8; 32] {
    bytes.unwrap_or_else(system_seed)
}

fn secret(key: Option<[u8; 32]>) -> SecretKey {
    SecretKey::from_bytes(or_random(key))
}

//! Starting a server, a client or a replay from a session's settings.

use std::net::IpAddr;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use bunchwire::config::Config;
use bunchwire::host::{ClientHost, KeyStore, ServerHost};
use bunchwire::replay::{Playback, Replay};
use bunchwire::{Schema, Setup, Url};
use godot::classes::{FileAccess, ProjectSettings};
use godot::prelude::*;

use crate::catalog::Catalog;
use crate::client::{Feed, GameClient};
use crate::clock::physics_rate;
use crate::end::End;
use crate::error::{Result, error, warn};
use crate::server::{GameServer, HostPlayer};
use crate::stage::Stage;

/// What the inspector says.
pub struct Launch {
    pub session: Gd<Node>,
    pub scenes: Vec<Gd<PackedScene>>,
    pub maps: Vec<Gd<PackedScene>>,
    pub schema_file: GString,
    pub settings: Vec<String>,
    pub key_folder: GString,
    pub step_rate: u32,
}

pub struct Listening {
    pub address: String,
    pub port: u16,
    pub checkpoint_file: GString,
    pub killcam_length: Duration,
}

/// The system's path for one such as `user://match.replay`.
pub fn system_path(path: &GString) -> PathBuf {
    ProjectSettings::singleton().globalize_path(path).to_string().into()
}

/// Physics on a thread of its own moves a body only later, while steps and rewinds ask about it at once.
fn check_physics() -> Result {
    let is_on =
        |key: &&str| ProjectSettings::singleton().get_setting_with_override(*key).booleanize();
    let keys = ["physics/2d/run_on_separate_thread", "physics/3d/run_on_separate_thread"];
    keys.into_iter().find(is_on).map_or(Ok(()), |key| {
        Err(error!("turn off the project setting {key}, which breaks prediction and rewinds"))
    })
}

impl Launch {
    pub fn catalog(&self) -> Result<Catalog> {
        let read = |path: &GString| {
            if !FileAccess::file_exists(path) {
                return Err(error!("there is no such file"));
            }
            Ok(Schema::from_json(FileAccess::get_file_as_bytes(path).as_slice())?)
        };
        let given = Some(&self.schema_file).filter(|it| !it.is_empty());
        let given = given.map(|it| read(it).map_err(|error| error.within(it))).transpose()?;
        Catalog::new(&self.scenes, &self.maps, given)
    }

    pub fn check_settings(&self) -> Result<()> {
        check_physics()?;
        let mut config = Config::default();
        self.add_settings(&mut config)?;
        config.settings()?;
        config.warnings().first().map_or(Ok(()), |it| Err(error!("{it}")))
    }

    /// With a `player`, it is a listen server.
    pub fn server(self, listening: Listening, player: Option<&str>) -> Result<End> {
        let Listening { address, port, checkpoint_file, killcam_length } = listening;
        let ((mut setup, stage), keys) = (self.prepare()?, self.keys()?);
        setup.settings.port = port;
        let mut host = match address.trim() {
            "" => ServerHost::listen(&setup, Some(keys.clone()))?,
            text => {
                let ip: IpAddr =
                    text.parse().map_err(|_| error!("listen_address {text} is no IP address"))?;
                ServerHost::bind(&setup, (ip, port).into(), Some(keys.clone()))?
            }
        };
        host.keep_for_killcams(killcam_length);
        let player = player.map(|name| HostPlayer::join(&setup, &keys, name)).transpose()?;
        if !checkpoint_file.is_empty() {
            host.checkpoint(system_path(&checkpoint_file))?;
        }
        Ok(End::Server(GameServer::new((host, player), stage, self.step_rate())?.into()))
    }

    pub fn client(self, url: &Url) -> Result<End> {
        let (setup, stage) = self.prepare()?;
        let mut host = ClientHost::new(&setup, Some(self.keys()?))?;
        host.open(url)?;
        self.watching(Feed::Server(host.into()), stage)
    }

    pub fn replay(self, replay: Replay) -> Result<End> {
        let (setup, stage) = self.prepare()?;
        self.watching(Feed::Replay(Playback::new(&setup, replay)?.into()), stage)
    }

    fn watching(&self, feed: Feed, stage: Stage) -> Result<End> {
        Ok(End::Client(Rc::new(GameClient::new(feed, stage, self.step_rate())?)))
    }

    fn prepare(&self) -> Result<(Setup, Stage)> {
        check_physics()?;
        let (catalog, mut config) = (self.catalog()?, Config::default());
        // The physics frames set the pace, and no flush may be skipped for coming early.
        config.set(&format!("NetServerMaxTickRate={}", physics_rate()))?;
        config.set("MaxNetTickRate=10000")?;
        if catalog.is_3d() {
            config.set("ReplicationDriverClassName=Bunchwire.YUpReplicationGraph")?;
        }
        self.add_settings(&mut config)?;
        config.warnings().iter().for_each(|it| warn(it));
        let mut setup = Setup::new(catalog.schema().clone());
        setup.settings = config.settings()?;
        Ok((setup, Stage::new(self.session.clone(), catalog)))
    }

    fn add_settings(&self, config: &mut Config) -> Result<()> {
        let mut lines = self.settings.iter().filter(|it| !it.trim().is_empty());
        Ok(lines.try_for_each(|it| config.set(it))?)
    }

    fn keys(&self) -> Result<KeyStore> {
        Ok(KeyStore::open(Some(&system_path(&self.key_folder)))?)
    }

    fn step_rate(&self) -> u32 {
        if self.step_rate == 0 { physics_rate() } else { self.step_rate }
    }
}

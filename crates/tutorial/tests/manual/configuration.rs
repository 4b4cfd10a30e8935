use crate::Outcome;

fn reading_a_file() -> Outcome {

    let mut config = bunchwire::config::Config::default();
    config.read_file("Config/DefaultEngine.ini".as_ref())?;
    config.set("MaxPlayers=100")?;
    for warning in config.warnings() {
        eprintln!("{warning}");
    }
    let settings = config.settings()?;

    Ok(())
}

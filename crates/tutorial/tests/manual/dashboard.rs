use bunchwire::host::prometheus_client::metrics::counter::Counter;
use bunchwire::host::prometheus_client::registry::Registry;
use bunchwire::host::{ServerHost, Site};

use crate::Outcome;

fn serving(server: &mut ServerHost) -> Outcome {

    let dashboard = server.serve(Site::local(7780))?; // a ServerHost
    println!("{}", dashboard.url());

    Ok(())
}

fn own_metrics(server: &mut ServerHost) -> Outcome {

    let (mut registry, goals) = (Registry::with_prefix("soccer"), <Counter>::default());
    registry.register("goals", "Goals scored", goals.clone());
    server.serve(Site::local(7780).metrics(registry))?;

    goals.inc(); // soccer_goals_total 1

    Ok(())
}

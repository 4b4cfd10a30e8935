use bunchwire::host::{ServerHost, Site};

use crate::Outcome;

fn serving(server: &mut ServerHost) -> Outcome {

    let dashboard = server.serve(Site::local(7780))?; // a ServerHost
    println!("{}", dashboard.url());

    Ok(())
}

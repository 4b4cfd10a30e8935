//! `bunchwire completions`: a script that teaches a shell the subcommands and flags.

use clap::CommandFactory;
use clap_complete::{Generator, Shell};

#[derive(clap::Args)]
#[command(after_help = "To try it in bash:\n  source <(bunchwire completions bash)")]
pub struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let mut command = crate::Cli::command().bin_name("bunchwire");
    command.build();
    let mut script = Vec::new();
    args.shell.try_generate(&command, &mut script)?;
    crate::output::print(String::from_utf8(script)?.trim());
    Ok(())
}

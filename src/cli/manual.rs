//! `slipgauge completions` and `slipgauge man`

use std::{
    io,
    io::Write,
    path::{Path, PathBuf},
};

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;

use super::output::Status;
use crate::{model::Error, report::file};

/// Print a script that completes commands and flags in a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example: slipgauge completions zsh > ~/.zfunc/_slipgauge"
)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

/// Print the man page
#[derive(clap::Args)]
#[command(
    after_help = "Example: slipgauge man --folder ~/.local/share/man/man1"
)]
pub struct ManPages {
    /// Write it to this folder instead, with a page for each command
    #[arg(long, value_name = "PATH")]
    folder: Option<PathBuf>,
}

pub fn completions(
    args: Completions,
    mut command: Command,
) -> Result<Status, Error> {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut command,
        "slipgauge",
        &mut script,
    );
    io::stdout().write_all(&script)?;
    Ok(Status::Done)
}

pub fn man(args: ManPages, command: Command) -> Result<Status, Error> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    match args.folder {
        Some(folder) => write_pages(&command, &folder)?,
        None => Man::new(command).render(&mut io::stdout())?,
    }
    Ok(Status::Done)
}

fn write_pages(command: &Command, folder: &Path) -> Result<(), Error> {
    let page = Man::new(command.clone());
    file::replace(&folder.join(page.get_filename()), |out| page.render(out))?;
    command
        .get_subcommands()
        .try_for_each(|subcommand| write_pages(subcommand, folder))
}

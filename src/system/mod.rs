//! Operating system access: files, installed fonts, file watching, atomic output and child processes.

pub mod audio;
pub mod cleanup;
mod disk;
pub mod files;
pub mod fonts;
mod git_ignore;
pub mod output;
pub mod pipe;
pub mod process_group;
mod root;
pub mod signals;
pub mod staging;
pub mod stamp;
pub mod threads;
pub mod video;
pub mod watcher;
#[cfg(windows)]
mod windows_job;

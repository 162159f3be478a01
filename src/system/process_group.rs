//! A child process that can be killed together with its descendants, and that does not receive Ctrl-C.

use std::io;
use std::process::{Child, Command, ExitStatus};

pub struct ProcessGroup {
    leader: Child,
    #[cfg(windows)]
    job: super::windows_job::Job,
}

impl ProcessGroup {
    #[cfg(unix)]
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let leader = std::os::unix::process::CommandExt::process_group(command, 0).spawn()?;
        Ok(Self { leader })
    }

    /// Spawns `command`. It must not spawn processes before its first request, because it joins the job after
    /// starting.
    #[cfg(windows)]
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        use std::os::windows::process::CommandExt;
        use windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP;

        let job = super::windows_job::Job::new()?;
        let leader = command.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()?;
        job.add(&leader)?;
        Ok(Self { leader, job })
    }

    pub fn id(&self) -> u32 {
        self.leader.id()
    }

    /// Kills every process in the group and returns the leader's exit status.
    pub fn terminate(mut self) -> Option<ExitStatus> {
        // Errors are ignored, since the processes may have exited already.
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.leader),
            rustix::process::Signal::KILL,
        );
        #[cfg(windows)]
        self.job.terminate();
        let _ = self.leader.kill();
        self.leader.wait().ok()
    }
}

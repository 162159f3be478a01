//! Windows job objects, which contain a process and its descendants.
#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::process::Child;
use std::ptr;
use std::time::{Duration, Instant};

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JobObjectBasicAccountingInformation, QueryInformationJobObject, TerminateJobObject,
};

/// Maximum wait for termination, since a process that is hung in a driver may never exit.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Job(OwnedHandle);

impl Job {
    pub fn new() -> io::Result<Self> {
        // SAFETY: both arguments may be null, and the result is null or a handle that nothing else owns.
        let handle = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
        handle.try_into().map(Self).map_err(|_| io::Error::last_os_error())
    }

    pub fn add(&self, child: &Child) -> io::Result<()> {
        // SAFETY: both handles are open.
        let was_added = unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), child.as_raw_handle()) };
        if was_added == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
    }

    /// Terminates the job and waits, because a file cannot be removed while an exiting ffmpeg has it open.
    pub fn terminate(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
        let started = Instant::now();
        while self.count_processes() > 0 && started.elapsed() < EXIT_TIMEOUT {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn count_processes(&self) -> u32 {
        let mut accounting = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        // SAFETY: the handle is open, and `accounting` is the structure that this class of query fills.
        unsafe {
            QueryInformationJobObject(
                self.0.as_raw_handle(),
                JobObjectBasicAccountingInformation,
                ptr::from_mut(&mut accounting).cast(),
                size_of::<JOBOBJECT_BASIC_ACCOUNTING_INFORMATION>() as u32,
                ptr::null_mut(),
            )
        };
        accounting.ActiveProcesses
    }
}

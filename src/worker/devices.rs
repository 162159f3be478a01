//! The camera and the microphone, which open only once the user has allowed them in this run.
//!
//! A camera can be opened only once, so the main process opens each device and the workers read its feed.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::picture::Size;
use crate::gpu::{Feed, FeedNames};
use crate::inputs::device::Device;
use crate::sketch::scene::Scene;
use crate::sound::{self, LiveAnalyzer};
use crate::system::audio;
use crate::system::video::{CAMERA_SIZE, Camera};

/// Timeout for a device's first texture. The operating system may first prompt the user for permission.
const FIRST_TEXTURE_TIMEOUT: Duration = Duration::from_secs(20);

/// Reports that a device delivered its first texture or failed.
pub struct DeviceEvent {
    pub device: Device,
    pub result: Result<()>,
}

type DeviceCallback = Arc<dyn Fn(DeviceEvent) + Send + Sync>;

pub struct Devices {
    allowed: BTreeSet<Device>,
    open: BTreeMap<Device, OpenDevice>,
    /// Feeds outlive their devices, since a worker may still open one by name.
    feeds: BTreeMap<Device, Arc<Mutex<Feed>>>,
    on_event: DeviceCallback,
}

/// An open device, which closes when dropped.
struct OpenDevice {
    sink: DeviceSink,
    _stream: Box<dyn Send>,
}

impl Drop for OpenDevice {
    fn drop(&mut self) {
        self.sink.disconnect_feed();
    }
}

/// Receives data from a device's threads, which may run briefly after it is closed.
#[derive(Clone)]
struct DeviceSink(Arc<Mutex<Option<DeviceConnection>>>);

struct DeviceConnection {
    device: Device,
    feed: Arc<Mutex<Feed>>,
    on_event: DeviceCallback,
    has_published: bool,
}

fn lock_mutex<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl DeviceSink {
    fn publish_texture(&self, size: Size, texels: &[u8]) {
        let Some(connection) = &mut *lock_mutex(&self.0) else { return };
        lock_mutex(&connection.feed).publish_texture(size, texels);
        if !std::mem::replace(&mut connection.has_published, true) {
            (connection.on_event)(DeviceEvent { device: connection.device, result: Ok(()) });
        }
    }

    fn report_failure(&self, error: Diagnostic) {
        if let Some(DeviceConnection { device, on_event, .. }) = self.disconnect_feed() {
            on_event(DeviceEvent { device, result: Err(error) });
        }
    }

    /// Removes the connection and clears its feed.
    fn disconnect_feed(&self) -> Option<DeviceConnection> {
        lock_mutex(&self.0).take().inspect(|connection| lock_mutex(&connection.feed).clear_texture())
    }
}

impl Devices {
    /// Creates the device set. `on_event` is called on other threads.
    pub fn new(are_allowed: bool, on_event: impl Fn(DeviceEvent) + Send + Sync + 'static) -> Self {
        let allowed = if are_allowed { Device::ALL.into() } else { BTreeSet::new() };
        Self { allowed, open: BTreeMap::new(), feeds: BTreeMap::new(), on_event: Arc::new(on_event) }
    }

    pub fn is_allowed(&self, device: Device) -> bool {
        self.allowed.contains(&device)
    }

    pub fn set_allowed(&mut self, device: Device, is_allowed: bool) {
        if is_allowed {
            self.allowed.insert(device);
        } else {
            self.allowed.remove(&device);
            self.open.remove(&device);
        }
    }

    pub fn list_feed_names(&self) -> FeedNames {
        self.open
            .keys()
            .map(|device| (*device, lock_mutex(&self.feeds[device]).get_shared_name().clone()))
            .collect()
    }

    pub fn is_open(&self, device: Device) -> bool {
        self.open.contains_key(&device)
    }

    /// Opens the `requested` devices that are allowed and closes the rest. A device that fails to open is
    /// disallowed.
    pub fn set_open_devices(&mut self, requested: &BTreeSet<Device>) {
        self.open.retain(|device, _| requested.contains(device));
        for &device in requested {
            if self.is_allowed(device)
                && !self.is_open(device)
                && let Err(error) = self.open_device(device)
            {
                self.allowed.remove(&device);
                (self.on_event)(DeviceEvent { device, result: Err(error) });
            }
        }
    }

    fn open_device(&mut self, device: Device) -> Result<()> {
        let (feed, on_event) = (self.get_or_create_feed(device)?, Arc::clone(&self.on_event));
        let connection = DeviceConnection { device, feed, on_event, has_published: false };
        let sink = DeviceSink(Arc::new(Mutex::new(Some(connection))));
        let (textures, failures) = (sink.clone(), sink.clone());
        let on_end = move |error| failures.report_failure(error);
        let stream: Box<dyn Send> = match device {
            Device::Camera => Box::new(Camera::start_capture(
                move |frame| textures.publish_texture(frame.size, frame.pixels),
                on_end,
            )?),
            Device::Microphone => {
                let mut analyzer = LiveAnalyzer::default();
                let on_samples = move |samples: &[_]| {
                    if let Some(texels) = analyzer.push_samples(samples) {
                        textures.publish_texture(sound::TEXTURE_EXTENT.to_size(), &texels);
                    }
                };
                Box::new(audio::open_input(on_samples, on_end)?)
            }
        };
        self.open.insert(device, OpenDevice { sink, _stream: stream });
        Ok(())
    }

    fn get_or_create_feed(&mut self, device: Device) -> Result<Arc<Mutex<Feed>>> {
        let max_bytes = match device {
            Device::Camera => 4 * CAMERA_SIZE.area(),
            Device::Microphone => sound::TEXTURE_EXTENT.count_bytes(),
        };
        let feed = match self.feeds.entry(device) {
            Entry::Occupied(existing) => existing.into_mut(),
            Entry::Vacant(slot) => slot.insert(Arc::new(Mutex::new(Feed::new(max_bytes)?))),
        };
        Ok(Arc::clone(feed))
    }
}

/// The devices of a command that the user ran with `--devices`.
pub struct CommandDevices {
    devices: Devices,
    events: Receiver<DeviceEvent>,
}

impl CommandDevices {
    /// Opens the devices that `scene` reads and waits for each one's first texture.
    pub fn open_devices(scene: &Scene) -> Result<Self> {
        let (sender, events) = channel();
        let mut devices = Devices::new(true, move |event| drop(sender.send(event)));
        let mut awaited = scene.list_devices();
        devices.set_open_devices(&awaited);
        while let Some(&first) = awaited.first() {
            let DeviceEvent { device, result } =
                events.recv_timeout(FIRST_TEXTURE_TIMEOUT).unwrap_or_else(|_| {
                    let error = Diagnostic::error(format!(
                        "the {} sent no data within {FIRST_TEXTURE_TIMEOUT:?}",
                        first.as_str()
                    ));
                    DeviceEvent { device: first, result: Err(error) }
                });
            result.map_err(|error| scene.locate_at_device(device, error))?;
            awaited.remove(&device);
        }
        Ok(Self { devices, events })
    }

    pub fn list_feed_names(&self) -> FeedNames {
        self.devices.list_feed_names()
    }

    /// Closes the devices and returns a warning for each one that failed.
    pub fn close_devices(self, scene: &Scene) -> Vec<Diagnostic> {
        let warning = |DeviceEvent { device, result }| {
            let cause = result.err()?.message;
            Some(scene.locate_at_device(
                device,
                Diagnostic::warning(format!("{cause}; the remaining frames were drawn without the device")),
            ))
        };
        self.events.try_iter().filter_map(warning).collect()
    }
}

//! The latest texture from a capture device, in shared memory that the main process writes and the workers read.

use std::collections::BTreeMap;
use std::fs::File;

use super::shared_memory::{SharedMemory, SharedName};
use crate::base::diagnostic::Result;
use crate::base::picture::Size;
use crate::inputs::device::Device;

/// The shared memory name of each open device's feed.
pub type FeedNames = BTreeMap<Device, SharedName>;

/// The texture's version, width and height.
type FeedHeader = [u64; 3];
const HEADER_BYTES: usize = size_of::<FeedHeader>();

/// A shared texture. Access is serialized by a lock on the backing file, which the OS releases if the holder is
/// killed.
pub struct Feed {
    memory: SharedMemory,
    lock: File,
}

impl Feed {
    pub fn new(max_bytes: usize) -> Result<Self> {
        Self::from_memory(SharedMemory::new(HEADER_BYTES + max_bytes)?)
    }

    pub fn from_shared_name(name: &SharedName) -> Result<Self> {
        Self::from_memory(SharedMemory::open(name)?)
    }

    fn from_memory(memory: SharedMemory) -> Result<Self> {
        Ok(Self { lock: memory.open_file()?, memory })
    }

    pub fn get_shared_name(&self) -> &SharedName {
        self.memory.name()
    }

    fn read_header(&self) -> FeedHeader {
        bytemuck::pod_read_unaligned(&self.memory.bytes()[..HEADER_BYTES])
    }

    /// Replaces the texture, unless `texels` exceeds the capacity.
    pub fn publish_texture(&mut self, size: Size, texels: &[u8]) {
        if HEADER_BYTES + texels.len() > self.memory.bytes().len() || self.lock.lock().is_err() {
            return;
        }
        let header: FeedHeader = [self.read_header()[0] + 1, size.width as u64, size.height as u64];
        let (head, body) = self.memory.bytes_mut().split_at_mut(HEADER_BYTES);
        head.copy_from_slice(bytemuck::bytes_of(&header));
        body[..texels.len()].copy_from_slice(texels);
        let _ = self.lock.unlock();
    }

    pub fn clear_texture(&mut self) {
        self.publish_texture(Size::new(0, 0), &[]);
    }

    /// Copies the texture to `texels` if its version differs from `last_version`, and returns its size, which is
    /// 0x0 if the feed is empty.
    pub fn read_if_changed(
        &self,
        last_version: &mut u64,
        texel_bytes: usize,
        texels: &mut Vec<u8>,
    ) -> Option<Size> {
        self.lock.lock().ok()?;
        let [version, width, height] = self.read_header();
        let size = Size::new(width as usize, height as usize);
        let is_newer = std::mem::replace(last_version, version) != version;
        if is_newer {
            texels.clear();
            texels.extend_from_slice(&self.memory.bytes()[HEADER_BYTES..][..size.area() * texel_bytes]);
        }
        let _ = self.lock.unlock();
        is_newer.then_some(size)
    }
}

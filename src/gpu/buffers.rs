//! The 2D and cubemap buffers that passes render for other passes and for the next frame.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::cube::{CubeTarget, SAVED_CUBE_BYTES};
use super::objects::Image;
use super::{Gpu, RenderTarget};
use crate::base::diagnostic::Result;
use crate::base::picture::Size;
use crate::glsl::PassKind;
use crate::sketch::scene::{BUFFER_PIXEL_BYTES as PIXEL_BYTES, Pass, Scene};

/// A double-buffered target, since a pass cannot sample the texture that it renders to.
pub struct Buffer {
    pub latest: RenderTarget,
    pub older: RenderTarget,
}

impl Buffer {
    fn new(gpu: &Gpu, size: Size) -> Result<Self> {
        Ok(Self {
            latest: RenderTarget::new_rgba32f(gpu, size)?,
            older: RenderTarget::new_rgba32f(gpu, size)?,
        })
    }

    pub fn swap_targets(&mut self) {
        std::mem::swap(&mut self.latest, &mut self.older);
    }
}

pub struct CubeBuffer {
    pub latest: CubeTarget,
    /// The previous frame's target, or `None` unless the cubemap persists across frames.
    pub older: Option<CubeTarget>,
    /// Cache key of the inputs that `latest` was rendered from, or `None` if the result is not cacheable.
    pub input_key: Option<u64>,
}

impl CubeBuffer {
    fn new(gpu: &Gpu, saved: Option<&[u8]>) -> Result<Self> {
        Ok(Self { latest: CubeTarget::new(gpu, saved)?, older: None, input_key: None })
    }

    pub fn swap_targets(&mut self) {
        if let Some(older) = &mut self.older {
            std::mem::swap(&mut self.latest, older);
        }
    }
}

/// The layout of buffers stored contiguously in memory, with the cubemaps last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedBuffers {
    size: Size,
    names: Vec<String>,
    cube_names: Vec<String>,
}

impl SavedBuffers {
    /// Selects the scene's buffers that are in `names` and persist across frames.
    pub fn new(scene: &Scene, names: &[String], size: Size) -> Self {
        let mut saved = Self { size, names: Vec::new(), cube_names: Vec::new() };
        for (index, pass) in scene.passes.iter().enumerate() {
            if names.contains(&pass.name) && scene.is_persistent(index) {
                let list = if pass.kind == PassKind::Cube { &mut saved.cube_names } else { &mut saved.names };
                list.push(pass.name.clone());
            }
        }
        saved
    }

    fn count_2d_bytes(&self) -> usize {
        self.names.len() * self.size.area() * PIXEL_BYTES
    }

    pub fn count_bytes(&self) -> usize {
        self.count_2d_bytes() + self.cube_names.len() * SAVED_CUBE_BYTES
    }
}

/// All buffers, by pass name.
#[derive(Default)]
pub struct Buffers {
    pub flat: BTreeMap<String, Buffer>,
    pub cubes: BTreeMap<String, CubeBuffer>,
}

impl Buffers {
    /// Allocates a cubemap, or a 2D buffer of `size`, for each of the scene's buffer passes, preserving existing
    /// contents.
    pub fn allocate_for_scene(&mut self, gpu: &Gpu, scene: &Scene, size: Size) -> Result<()> {
        scene.check_memory(size)?;
        let has_pass = |name: &str, kind: PassKind| {
            scene.passes.iter().any(|pass| pass.is_buffer && pass.kind == kind && pass.name == name)
        };
        self.flat.retain(|name, _| has_pass(name, PassKind::Flat));
        self.cubes.retain(|name, _| has_pass(name, PassKind::Cube));
        for (index, pass) in scene.passes.iter().enumerate() {
            if pass.kind == PassKind::Cube {
                self.allocate_cube(gpu, &pass.name, scene.is_persistent(index))?;
            } else if pass.is_buffer {
                self.allocate_2d(gpu, &pass.name, size)?;
            }
        }
        Ok(())
    }

    fn allocate_2d(&mut self, gpu: &Gpu, name: &str, size: Size) -> Result<()> {
        if self.flat.get(name).is_some_and(|buffer| buffer.latest.size() == size) {
            return Ok(());
        }
        let buffer = Buffer::new(gpu, size)?;
        if let Some(old) = self.flat.get(name) {
            old.latest.copy_to_target(&buffer.latest);
            old.older.copy_to_target(&buffer.older);
        }
        self.flat.insert(name.into(), buffer);
        Ok(())
    }

    fn allocate_cube(&mut self, gpu: &Gpu, name: &str, is_persistent: bool) -> Result<()> {
        let mut cube = match self.cubes.remove(name) {
            Some(cube) => cube,
            None => CubeBuffer::new(gpu, None)?,
        };
        if !is_persistent {
            cube.older = None;
        } else if cube.older.is_none() {
            cube.older = Some(CubeTarget::new(gpu, None)?);
        }
        self.cubes.insert(name.into(), cube);
        Ok(())
    }

    pub fn get_latest(&self, name: &str) -> Option<&Image> {
        let flat = self.flat.get(name).map(|buffer| &buffer.latest.image);
        flat.or_else(|| self.cubes.get(name).map(|cube| &cube.latest.image))
    }

    /// Swaps the latest and older targets of each of `passes`.
    pub fn swap_passes(&mut self, passes: &[Pass]) {
        for pass in passes {
            if let Some(buffer) = self.flat.get_mut(&pass.name) {
                buffer.swap_targets();
            }
            if let Some(cube) = self.cubes.get_mut(&pass.name) {
                cube.swap_targets();
            }
        }
    }

    /// Restores the state before the latest frame, so that it can be drawn again.
    pub fn rewind_frame(&mut self) {
        self.flat.values_mut().for_each(Buffer::swap_targets);
        self.cubes.values_mut().for_each(CubeBuffer::swap_targets);
    }

    /// Copies the buffers to `bytes`. With `rewound`, copies their state before the latest frame.
    pub fn save_contents(&self, saved: &SavedBuffers, rewound: bool, bytes: &mut [u8]) -> Result<()> {
        let (flat_bytes, cube_bytes) = bytes.split_at_mut(saved.count_2d_bytes());
        for (name, bytes) in saved.names.iter().zip(flat_bytes.chunks_mut(saved.size.area() * PIXEL_BYTES)) {
            match self.flat.get(name).filter(|buffer| buffer.latest.size() == saved.size) {
                Some(buffer) if rewound => buffer.older.read_pixels(bytes)?,
                Some(buffer) => buffer.latest.read_pixels(bytes)?,
                None => bytes.fill(0),
            }
        }
        for (name, bytes) in saved.cube_names.iter().zip(cube_bytes.chunks_mut(SAVED_CUBE_BYTES)) {
            match self.cubes.get(name) {
                Some(CubeBuffer { older: Some(older), .. }) if rewound => older.read_pixels(bytes)?,
                Some(cube) => cube.latest.read_pixels(bytes)?,
                None => bytes.fill(0),
            }
        }
        Ok(())
    }

    pub fn restore_contents(&mut self, gpu: &Gpu, saved: &SavedBuffers, bytes: &[u8]) -> Result<()> {
        *self = Self::default();
        let (flat_bytes, cube_bytes) = bytes.split_at(saved.count_2d_bytes());
        for (name, bytes) in saved.names.iter().zip(flat_bytes.chunks(saved.size.area() * PIXEL_BYTES)) {
            let buffer = Buffer::new(gpu, saved.size)?;
            buffer.latest.write_pixels(bytes);
            self.flat.insert(name.clone(), buffer);
        }
        for (name, bytes) in saved.cube_names.iter().zip(cube_bytes.chunks(SAVED_CUBE_BYTES)) {
            self.cubes.insert(name.clone(), CubeBuffer::new(gpu, Some(bytes))?);
        }
        Ok(())
    }
}

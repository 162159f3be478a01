//! The capture devices that a scene reads.

use std::collections::BTreeSet;

use super::scene::{BindingSource, Scene};
use crate::base::diagnostic::Diagnostic;
use crate::inputs::device::Device;

impl Scene {
    pub(crate) fn list_devices(&self) -> BTreeSet<Device> {
        let is_read = |device: &Device| {
            self.iter_bindings().any(|binding| binding.source == BindingSource::Device(*device))
        };
        Device::ALL.into_iter().filter(is_read).collect()
    }

    /// Attaches the location of the first directive that names `device` to `diagnostic`.
    pub(crate) fn locate_at_device(&self, device: Device, diagnostic: Diagnostic) -> Diagnostic {
        match self.iter_bindings().find(|binding| binding.source == BindingSource::Device(device)) {
            Some(binding) => diagnostic.at(binding.span.to_location(&self.sources)),
            None => diagnostic,
        }
    }

    /// Returns the warning that `device` is not allowed.
    pub(crate) fn make_device_warning(&self, device: Device) -> Diagnostic {
        let placeholder = match device {
            Device::Camera => "black",
            Device::Microphone => "silent",
        };
        let warning = Diagnostic::warning(format!(
            "the {} is disabled, so this input is {placeholder}",
            device.as_str()
        ));
        self.locate_at_device(
            device,
            warning.help("allow the device with `--devices`, or with a click in the window or the page"),
        )
    }

    /// Returns a warning for each device that the scene reads, assuming that no device is allowed.
    pub(crate) fn collect_device_warnings(&self) -> Vec<Diagnostic> {
        self.list_devices().into_iter().map(|device| self.make_device_warning(device)).collect()
    }
}

//! Tests of the `glyphtoy` command as users run it. They need OpenGL, ffmpeg, Xvfb, xdotool and
//! some fonts, all of which `scripts/test` installs, and they fail without them.

mod architecture;
mod cubemap;
mod desktop;
mod dialect;
mod errors;
mod export;
mod import;
mod inputs;
mod lessons;
mod lessons_books;
mod lessons_metadata;
mod lessons_publishing;
mod limits;
mod lsp;
mod lsp_client;
mod lsp_disk;
mod manual;
mod outputs;
mod probe;
mod probe_show;
mod real_files;
mod recording;
mod shapes;
mod sharpness;
mod sound;
mod sound_devices;
mod support;
mod svg;
mod text;
mod truth;
mod typesetting;
mod video;
mod video_camera;
mod volume;
mod window;

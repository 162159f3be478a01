//! Installed fonts on macOS and Windows, through fontique.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use fontique::{Collection, CollectionOptions, FamilyInfo, FontStyle, GenericFamily, Script, SourceKind};

use crate::bake::text::detect_script;
use crate::base::assets::{Bytes, InstalledFace, InstalledFonts};
use crate::base::diagnostic::Result;

#[derive(Debug, Default)]
pub struct SystemFonts {}

fn lock_collection() -> MutexGuard<'static, Collection> {
    static COLLECTION: LazyLock<Mutex<Collection>> = LazyLock::new(|| {
        Mutex::new(Collection::new(CollectionOptions { shared: false, system_fonts: true }))
    });
    COLLECTION.lock().unwrap_or_else(PoisonError::into_inner)
}

impl InstalledFonts for SystemFonts {
    fn find_family(&self, name: &str) -> Vec<InstalledFace> {
        lock_collection().family_by_name(name).as_ref().map_or_default(list_faces)
    }

    fn list_families(&self) -> Vec<String> {
        let mut names: Vec<String> = lock_collection().family_names().map(String::from).collect();
        names.sort_unstable();
        names
    }

    fn find_fallbacks(&self, character: &str, weight: f32, language: Option<&str>) -> Vec<InstalledFace> {
        let names = self.list_families();
        let mut collection = lock_collection();
        let mut families = Vec::new();
        if let Some(script) =
            detect_script(character).and_then(|script| Script::parse(script.short_name()).ok())
        {
            if let Some(language) = language {
                families.extend(collection.fallback_families((script, language)));
            }
            families.extend(collection.fallback_families(script));
        }
        families.extend(collection.generic_families(GenericFamily::SansSerif));
        families.extend(names.iter().filter_map(|name| collection.family_id(name)));

        let mismatch = |face: &InstalledFace| (face.is_slanted, (face.weight - weight).abs() as u32);
        let nearest = |family: FamilyInfo| list_faces(&family).into_iter().min_by_key(mismatch);
        families.into_iter().filter_map(|id| collection.family(id)).filter_map(nearest).collect()
    }

    fn read_face(&self, face: &InstalledFace) -> Result<Bytes> {
        super::read_font(&face.path)
    }
}

fn list_faces(family: &FamilyInfo) -> Vec<InstalledFace> {
    let mut faces = Vec::new();
    for font in family.fonts() {
        let SourceKind::Path(path) = font.source().kind() else { continue };
        faces.push(InstalledFace {
            family: family.name().into(),
            path: path.to_path_buf(),
            index: font.index(),
            instance: None,
            weight: font.weight().value(),
            width: font.width().percentage(),
            is_slanted: font.style() != FontStyle::Normal,
        });
    }
    faces
}

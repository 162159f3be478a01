// Gives the player the optional modules with no import, so that a page that does not use them can omit them.

/** @typedef {{media: typeof import("./media.js").MEDIA_MODULES, timeline: typeof import("./timeline.js").TIMELINE_MODULES}} ModuleGroups */

/** @type {Partial<ModuleGroups>} */
const registeredGroups = {};

/**
 * @template {keyof ModuleGroups} Name
 * @param {Name} name
 * @param {ModuleGroups[Name]} modules
 */
export function registerModules(name, modules) {
  registeredGroups[name] = modules;
}

/**
 * @template {keyof ModuleGroups} Name
 * @param {Name} name
 * @returns {ModuleGroups[Name]}
 */
export function getModules(name) {
  const modules = registeredGroups[name];
  if (!modules) throw new Error(`glyphtoy.js was built with no ${name} modules: publish the whole output of \`glyphtoy build\``);
  return /** @type {ModuleGroups[Name]} */ (modules);
}

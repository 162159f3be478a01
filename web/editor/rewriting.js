// Applies the build's rewrites to the edited texts, and binds their globals to the host. Only the compiler evaluates `#if`
// branches, so anything that depends on a declaration is a `#define` inserted before it.

import { LANGUAGE } from "../language.js";
import { Alignment } from "./alignment.js";
import { resolvePath } from "./includes.js";
import { addPrefix, isValidIdentifier } from "./names.js";
import { joinTokens, splitStatements } from "./statements.js";
/** @import { PassCode, Rewrite, SourceFile } from "../types.js" */
/** @import { Diagnostic } from "./assemble.js" */
/** @import { Statement, Token } from "./statements.js" */

/** @typedef {{code: string, start?: string}} Insertion A preprocessor line. `start` runs before the entry point if that line is active. */

/** The files of one pass, rewritten with every token on its original line. */
export class PassRewriter {
  /** @type {Set<string>} The built-in function names that user declarations shadow, as in `Rewrite.rename`. */
  renames = new Set();
  /** @type {Diagnostic[]} */
  warnings = [];
  /** @type {Map<string, Insertion[]>} Keyed by `file:line`. */
  #insertions = new Map();
  #startCount = 0;
  /** @type {Map<string, number>} The number of redeclarations of each host uniform. */
  #uniformCounts = new Map();
  #statements;
  #alignments;
  #pass;
  #hostNames;
  /** The files in which a statement outside braces may still be inside a function. */
  #unscopedFiles;

  /**
   * @param {SourceFile[]} files
   * @param {string[]} texts The current text of each file.
   * @param {PassCode} pass
   * @param {Set<string>} hostNames The uniforms and functions that the host declares for this pass.
   */
  constructor(files, texts, pass, hostNames) {
    this.#pass = pass;
    this.#hostNames = hostNames;
    this.#statements = texts.map(splitStatements);
    this.#alignments = files.map(({ text }, file) => new Alignment(splitStatements(text), this.#statements[file]));
    this.#unscopedFiles = findUnscopedFiles(files, this.#statements);
    for (const rewrite of pass.rewrites) this.#applyRewrite(rewrite);
    for (const [file, statements] of this.#statements.entries()) {
      for (const statement of statements) this.#bindStatement(file, statement, this.#alignments[file].newStatements.has(statement));
    }
    /** Each file's code, with no comments. */
    this.texts = this.#statements.map((statements) => statements.flatMap(({ tokens }) => tokens.map((token) => token.spacing + token.output)).join(""));
  }

  /** @param {{file: number, line: number}} location */
  getInsertions({ file, line }) {
    return this.#insertions.get(`${file}:${line}`) ?? [];
  }

  /** @param {Rewrite} rewrite */
  #applyRewrite({ patches, start, rename }) {
    const runs = patches.map(({ file, index, templates }) => this.#alignments[file].findRun(index, templates.length));
    if (runs.includes(undefined)) return;
    if (rename) this.renames.add(rename);
    let pendingStart = start;
    for (const [patchIndex, { file, templates }] of patches.entries()) {
      for (const [index, token] of (runs[patchIndex] ?? []).entries()) {
        token.output = templates[index].replace(/\$(?:(\d+):(\d+))?/g, (_, numberFile, numberIndex) => {
          return this.#alignments[numberFile]?.findRun(Number(numberIndex), 1)?.[0].text ?? token.output;
        });
        if (pendingStart && token.output.includes(pendingStart.slice(0, pendingStart.indexOf(";")))) {
          this.#insertStart(file, token, pendingStart);
          pendingStart = "";
        }
      }
    }
  }

  /**
   * @param {number} file
   * @param {Statement} statement
   * @param {boolean} isNew Whether the statement is absent from the published text.
   */
  #bindStatement(file, statement, isNew) {
    const { tokens, depth, isCommand } = statement;
    const text = joinTokens(statement);
    if (isCommand) {
      // The wrapper sets the version, the extensions and the line numbers.
      if (/^# (version|extension|line|pragma(?! once| include))\b/.test(text)) eraseTokens(tokens);
      return;
    }
    for (const token of isNew ? tokens : []) {
      if (/^iChannel[0-3]$/.test(token.text) && !this.#pass.uniforms[token.text]) {
        this.#addWarning(file, token, `no texture is bound to \`${token.text}\`, so it reads 0, and only a build can bind a texture`);
      }
    }
    if (depth > 0) return;

    const names = tokens.filter((token, index) => token.output && !token.isEnclosed && /^[\w,\]]/.test(tokens[index - 1]?.text ?? "") && isValidIdentifier(token.text));
    const isUniform = tokens.some((token) => token.output === "uniform");
    const isGlobal = !this.#unscopedFiles.has(file);
    for (const name of isGlobal || isUniform ? names : []) {
      if (this.#hostNames.has(name.text)) {
        // `Program` strips every prefix, so each redeclared uniform gets the value, in its own type.
        const repeatCount = isUniform ? (this.#uniformCounts.get(name.text) ?? 0) + 1 : 1;
        this.#uniformCounts.set(name.text, repeatCount);
        this.#addInsertion(file, name, { code: `#undef ${name.text}\n#define ${name.text} ${LANGUAGE.prefix.repeat(repeatCount)}${addPrefix(name.text)}` });
      } else if (isUniform && isNew) {
        this.#addWarning(file, name, `the uniform \`${name.text}\` is never set, so it reads 0: use iTime, iResolution or iMouse, or add a \`// @slider\``);
      }
    }

    const direction = /\b(out(?= (\w+ )?vec4)|(in|varying)(?= (\w+ )?vec2)) [\w ,]+;$/.exec(text)?.[1];
    const last = tokens[tokens.length - 1];
    if (direction) {
      eraseTokens(tokens.slice(0, tokens.findIndex((token) => token.text === direction) + 1));
      if (direction === "out") this.#addInsertion(file, last, { code: `#undef glyphtoy_result\n#define glyphtoy_result ${names[0]?.text}` });
      else this.#deferInitializer(file, last, `${names.map((name) => `${name.text} = `).join("")}gl_FragCoord.xy / glyphtoy_picture; }`);
    } else if (isNew && isGlobal && /^\w+ \w+ = .* ;$/.test(text) && LANGUAGE.words.type.includes(tokens[0].text)) {
      // GLSL ES allows only constant global initializers, so a new variable is assigned at the start of `main`.
      if (tokens.some((token) => token.output !== token.text || (token.text === "," && !token.isEnclosed))) return;
      this.#deferInitializer(file, tokens[2], `${tokens[1].text} =`);
      last.output = "; }";
    }
  }

  /**
   * Replaces `token` with the start of a function that runs before the entry point.
   * @param {number} file
   * @param {Token} token
   * @param {string} body The start of the function's body.
   */
  #deferInitializer(file, token, body) {
    const call = `glyphtoy_initialize${this.#startCount}()`;
    token.output = `; void ${call} { ${body}`;
    this.#insertStart(file, token, `${call};`);
  }

  /**
   * @param {number} file
   * @param {Token} token
   * @param {string} statements
   */
  #insertStart(file, token, statements) {
    const marker = `glyphtoy_reached${this.#startCount++}`;
    this.#addInsertion(file, token, { code: `#define ${marker}`, start: `#ifdef ${marker}\n${statements}\n#endif` });
  }

  /**
   * @param {number} file
   * @param {Token} token
   * @param {Insertion} insertion
   */
  #addInsertion(file, { line }, insertion) {
    this.#insertions.set(`${file}:${line}`, [...this.getInsertions({ file, line }), insertion]);
  }

  /**
   * @param {number} file
   * @param {Token} token
   * @param {string} message
   */
  #addWarning(file, { line }, message) {
    if (!this.warnings.some((warning) => warning.message === message)) this.warnings.push({ message, location: { file, line }, isError: false });
  }
}

/**
 * Returns the files that are included inside braces, or all files if a macro hides an unmatched brace.
 * @param {SourceFile[]} files
 * @param {Statement[][]} statements For each file.
 */
function findUnscopedFiles(files, statements) {
  const commands = statements.flatMap((list, file) => list.filter(({ isCommand }) => isCommand).map((command) => ({ file, depth: command.depth, text: joinTokens(command) })));
  if (commands.some(({ text }) => text.split("{").length !== text.split("}").length)) return new Set(files.keys());
  /** @type {Set<number>} */
  const unscoped = new Set();
  for (let previousSize = -1; unscoped.size > previousSize; ) {
    previousSize = unscoped.size;
    for (const { file, depth, text } of commands) {
      const path = /include "(.*)"/.exec(text)?.[1];
      if (path && (depth > 0 || unscoped.has(file))) unscoped.add(resolvePath(files, file, path));
    }
  }
  return unscoped;
}

/** @param {Token[]} tokens */
function eraseTokens(tokens) {
  for (const token of tokens) token.output = "";
}

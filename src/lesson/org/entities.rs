//! Org entities, such as `\alpha` and `\to`.

use std::collections::HashMap;
use std::sync::LazyLock;

/// Space-separated pairs of an entity name and its replacement text.
const SYMBOLS: &str = "\
    AA Å AElig Æ Aacute Á Acirc Â Agrave À Alpha Α Amacr Ā Aring Å Atilde Ã Auml Ä Beta Β Ccedil Ç Chi Χ \
    Dagger ‡ Delta Δ Diamond ⋄ Downarrow ⇓ ETH Ð EUR € Eacute É Ecirc Ê Egrave È Epsilon Ε Eta Η Euml Ë \
    Gamma Γ Gg ⋙ Iacute Í Icirc Î Idot &idot; Igrave Ì Iota Ι Iuml Ï Kappa Κ Lambda Λ Leftarrow ⇐ \
    Leftrightarrow ⇔ Ll ⋘ Mu Μ Ntilde Ñ Nu Ν OElig Œ Oacute Ó Ocirc Ô Ograve Ò Omega Ω Omicron Ο \
    Oslash Ø Otilde Õ Ouml Ö Phi Φ Pi Π Prime ″ Psi Ψ Rho Ρ Rightarrow ⇒ S § Scaron Š Sigma Σ THORN Þ \
    Tau Τ Theta Θ USD $ Uacute Ú Ucirc Û Ugrave Ù Uparrow ⇑ Upsilon Υ Uuml Ü Xi Ξ Yacute Ý Yuml Ÿ Zeta Ζ \
    aacute á acirc â acute ´ acutex ´x aelig æ agrave à alefsym ℵ aleph ℵ alpha α amacr ā amp & ang ∠ \
    angle ∠ approx ≈ aring å asciicirc ^ ast ∗ asymp ≈ atilde ã auml ä bdquo „ because ∵ beta β beth ℶ \
    blacksmile ☻ brvbar ¦ bull • bullet • cap ∩ ccedil ç cdot ⋅ cdots ⋯ cedil ¸ cent ¢ check ✓ \
    checkmark ✓ chi χ circ ˆ clubs ♣ clubsuit ♣ colon : cong ≅ copy © crarr ↵ cup ∪ curren ¤ dArr ⇓ \
    dag † dagger † dalet ℸ darr ↓ ddag ‡ deg ° delta δ diamond ⋄ diamondsuit ♦ diams ♦ div ÷ dollar $ \
    dots … downarrow ↓ eacute é ecirc ê egrave è ell ℓ empty ∅ emptyset ∅ emsp \u{2003} ensp \u{2002} \
    epsilon ε equal = equiv ≡ eta η eth ð euml ë euro € exist ∃ exists ∃ fnof ƒ forall ∀ frac12 ½ \
    frac14 ¼ frac34 ¾ frasl ⁄ frown ⌢ frowny ☹ gamma γ ge ≥ geq ≥ gets ← gg ≫ ggg ⋙ gimel ℷ gt > hArr ⇔ \
    harr ↔ hbar ℏ hearts ♥ heartsuit ♥ hellip … hookleftarrow ↵ iacute í icirc î iexcl ¡ igrave ì \
    image ℑ imath ı in ∈ infin ∞ infty ∞ inodot ı int ∫ iota ι iquest ¿ isin ∈ iuml ï jmath ȷ kappa κ \
    lArr ⇐ lambda λ land ∧ lang ⟨ langle ⟨ laquo « larr ← lceil ⌈ ldquo “ le ≤ leftarrow ← \
    leftrightarrow ↔ leq ≤ lesseqgtr ⋚ lessgtr ≶ lfloor ⌊ ll ≪ lll ⋘ lor ∨ lowast ∗ loz ◊ lrm \u{200e} \
    lsaquo ‹ lsquo ‘ lt < macr ¯ mdash — mho ℧ micro µ middot · minus − mu μ nabla ∇ nbsp \u{a0} ndash – \
    ne ≠ neg ¬ neq ≠ nexist ∃ nexists ∃ ni ∋ not ¬ notin ∉ nsub ⊄ nsup ⊅ ntilde ñ nu ν oacute ó ocirc ô \
    odot o oelig œ ograve ò oline ‾ omega ω omicron ο oplus ⊕ ordf ª ordm º oslash ø otilde õ otimes ⊗ \
    ouml ö para ¶ parallel ∥ partial ∂ permil ‰ perp ⊥ phi φ pi π piv ϖ plus + plusmn ± pm ± pound £ \
    prec ≺ preccurlyeq ≼ preceq ≼ prime ′ prod ∏ prop ∝ propto ∝ psi ψ quot \u{22} rArr ⇒ radic √ rang ⟩ \
    rangle ⟩ raquo » rarr → rceil ⌉ rdquo ” real ℜ reg ® rfloor ⌋ rho ρ rightarrow → rlm \u{200f} \
    rsaquo › rsquo ’ sad ☹ sbquo ‚ scaron š sdot ⋅ sect § setminus ∖ shy \u{ad} sigma σ sigmaf ς sim ∼ \
    simeq ≅ slash / smile ⌣ smiley ☺ spades ♠ spadesuit ♠ star * sub ⊂ sube ⊆ subset ⊂ succ ≻ \
    succcurlyeq ≽ succeq ≽ sum ∑ sup ⊃ sup1 ¹ sup2 ² sup3 ³ supe ⊇ supset ⊃ szlig ß tau τ there4 ∴ \
    therefore ∴ theta θ thetasym ϑ thinsp \u{2009} thorn þ tilde ~ times × to → trade ™ triangleq ≜ \
    uArr ⇑ uacute ú uarr ↑ ucirc û ugrave ù uml ¨ under _ uparrow ↑ upsih ϒ upsilon υ uuml ü \
    varepsilon ε varphi ϕ varpi ϖ varsigma ς vartheta ϑ vbar | vee ∨ vert | wedge ∧ weierp ℘ xi ξ \
    yacute ý yen ¥ yuml ÿ zeta ζ zwj \u{200d} zwnj \u{200c}";

/// Math function entities, which expand to their own names.
const FUNCTIONS: &str = "\
    arccos arcsin arctan arg cos cosh cot coth csc det dim exp gcd hom inf ker lg lim liminf limsup ln \
    log max min Pr sec sin sinh tan tanh";

pub fn lookup_entity(name: &str) -> Option<&'static str> {
    static ENTITIES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        let words: Vec<&str> = SYMBOLS.split(' ').collect();
        let symbols = words.as_chunks().0.iter().map(|&[name, symbol]| (name, symbol));
        symbols.chain(FUNCTIONS.split(' ').map(|name| (name, name))).collect()
    });
    ENTITIES.get(name).copied()
}

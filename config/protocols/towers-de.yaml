# The `towers` study in German, for a bench or a browser. A language model translated it, and no
# native speaker has checked it. Copy it with `opaque study new towers-de --output my-study.yaml`.
# docs/reference/protocols.md lists every key.
version: 1
kind: towers   # brings the paper's factors and hypotheses, from config/kinds/towers.yaml
title: Türme bauen mit einem Roboter
seed: 1
# Size your own study with `opaque study power`.
sample: {size: 16, reason: The paper's study had 13. This is the next number that balances the schedule.}

# Buttons, titles and messages come from config/words/de.yaml. `words` replaces any of them, in any
# language.
language: de
words:
  game_complete: Der Turm ist fertig
  choose: Wählen Sie einen Stein.
# What the game calls its blocks and types. The store and the export keep the game's own names.
names: {red: Rot, green: Grün, blue: Blau, yellow: Gelb, capable: fähig, confused: verwirrt}

tasks:
  tower:
    game: tower
    text: Der gleiche Stein wie der des Roboters bringt 5 Punkte, ein anderer kostet 5. Jeder große Stein bringt 1 Punkt.
require: {opaque: fully_opaque, transparent: not_opaque}
practice: [green, blue, green]

pay: {base: 10, bonus: 0.5, bonus_over: 10, currency: EUR}

# Replace the consent text with the one that your ethics board approved.
texts:
  consent: |
    Sie bauen gemeinsam mit einem Roboter Türme aus Bausteinen und beantworten kurze Fragen dazu.

    Wir speichern Ihre Steine, Ihre Antworten und die dafür benötigte Zeit unter einem Code, ohne Ihren Namen. Bilder
    werden nicht gespeichert. Sie können jederzeit aufhören und die Löschung Ihrer Daten verlangen.
  instructions: |
    Sie und der Roboter sind ein Team, und er hilft Ihnen, so gut er kann. In jeder der drei Runden setzen erst Sie
    einen Stein und dann der Roboter. Er wählt seinen, bevor er Ihren sieht.

    Das Team **gewinnt 5 Punkte**, wenn beide den gleichen Stein wählen, und **verliert 5**, wenn nicht. Jeder große
    Stein bringt 1 Punkt dazu. Für jeden Turm mit mehr als 10 Punkten erhalten Sie einen Bonus.

    Es gibt zwei Robotertypen, und jedem begegnen Sie bei der Hälfte der Türme. Welchen Sie vor sich haben, erfahren
    Sie nicht.

    - Ein *fähiger* Roboter kann jeden Stein heben.
    - Ein *verwirrter* Roboter kann nur die kleinen heben, Rot und Grün.

    Wenn Sie an einem Roboterarm sitzen, halten Sie die Hände vom Turm fern, solange er sich bewegt. Wir beginnen mit
    einem Übungsturm.
  debrief: |
    Bei der Hälfte der Türme wählte der Roboter Steine, die seinen Typ zeigten. Bei der anderen Hälfte achtete er nur
    auf die Punkte des Teams, wodurch sein Typ verborgen blieb. Wir untersuchen, was einem Team mehr nützt und was
    Menschen lieber ist.

    Bitte erzählen Sie das niemandem, der später noch teilnehmen könnte.

demographics:
  - {id: age, text: "Wie alt sind Sie?", between: [18, 120], optional: true}
  - {id: gender, text: "Welches Geschlecht haben Sie?", choices: [Weiblich, Männlich, Divers, Keine Angabe]}

asking:
  guess: Mit welchem Robotertyp haben Sie gerade gearbeitet?
  preference: Welcher der letzten beiden Roboter war Ihnen lieber?
  preference_scale: [Der erste Roboter, Der zweite Roboter]

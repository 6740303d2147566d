# The words of en.yaml in German, for a protocol with `language: de`. A language model translated
# them, and no native speaker has checked them. `texts` takes the place of the English defaults of a
# protocol's `texts`.
version: 1
texts:
  declined: Sie haben sich gegen eine Teilnahme entschieden. Vielen Dank für Ihre Zeit.
  screened_out: Eine Ihrer Antworten passte nicht zur Anleitung. Die Studie endet daher hier. Vielen Dank.
  try_again: Mindestens eine Antwort passt nicht zur Anleitung. Bitte lesen Sie sie noch einmal. Sie haben einen weiteren Versuch.
  return_study: Bitte geben Sie Ihre Teilnahme auf der Seite zurück, von der Sie gekommen sind.
  practice: Diese Fahrt zählt nicht. Lenken Sie mit den Schaltflächen oder den Pfeiltasten, und bleiben Sie möglichst auf der grünen Spur.
  practised: Das war die Übung. Auf der nächsten Seite beginnt die eigentliche Studie.

words:
  decimal_mark: ","

  title_instructions: Anleitung
  title_comprehension: Verständnisfragen
  title_demographics: Zu Ihrer Person
  title_form: Einige Fragen
  title_guess: Ihre Vermutung
  title_preference: Ihre Vorliebe
  title_closing: Letzte Fragen
  title_end: Vielen Dank
  title_tower: Turm {number} von {count}
  title_drive: Fahrt {number} von {count}
  title_game: Spiel {number} von {count}
  practice_tower: Übungsturm
  practice_drive: Übungsfahrt
  practice_game: Übungsspiel

  consent: Möchten Sie teilnehmen?
  agree: Ich stimme zu
  disagree: Ich stimme nicht zu
  continue: Weiter
  optional: (freiwillig)
  saving: Ihre Antworten werden gespeichert. Danach geht es sofort weiter.
  unanswered: "Bitte beantworten Sie: {question}"
  too_long: "Bitte höchstens {limit} Zeichen: {question}"
  out_of_range: "Bitte geben Sie eine Zahl von {low} bis {high} an: {question}"
  ambiguous_number: "Bitte schreiben Sie diese Zahl ohne Tausendertrennzeichen: {question}"
  clear: Antwort löschen
  untouched: Auf die Linie tippen oder klicken.
  can_lift: kann {moves} heben
  can_do: kann {moves} wählen
  shares_help: Bewegen Sie die Regler. Die Anteile ergeben zusammen immer 100 %.
  slider_help: Schieben Sie den Regler zu dem Typ, den Sie für wahrscheinlicher halten.
  percent: "{share} %"
  earned: Sie haben {amount} {currency} verdient.
  completion_code: "Ihr Abschlusscode:"
  return_link: Zurück zur Studienplattform

  you: Sie
  robot: Roboter
  move_of: Zug {number} von {count}
  move_of_at_most: Zug {number} von höchstens {count}
  moves_made: Nach Zug {number}
  drive_complete: Fahrt beendet
  game_complete: Spiel beendet
  points: Punkte
  choose: Wählen Sie Ihren Zug.
  last_drive: "Sie haben {human} gewählt, der automatische Fahrer {robot}: {gain}."
  last_forced: "Der Roboter hat {robot} gewählt: {gain}."
  last_unscored: Sie haben {human} gewählt, der Roboter {robot}.
  last_game: "Sie haben {human} gewählt, der Roboter {robot}: {gain}."
  sending: "Sie haben {moves} gewählt …"
  handover_worked: Die Übergabe hat geklappt.
  handover_failed: Die Übergabe ist misslungen und hat keine Teile gebracht.
  dropped: Der Roboter hat seinen Stein fallen lassen.
  state_changed: "Jetzt: {state}"
  state_unchanged: "Nichts hat sich geändert: {state}"
  game_total: "Punkte insgesamt: {points}"
  queued: "Danach: {moves}"
  drive_over: "Die Fahrt war schon beendet. Nicht gezählt wurde: {moves}."
  game_over: "Das Spiel war schon beendet. Nicht gezählt wurde: {moves}."
  question_first: "Zuerst kommt eine Frage. Nicht gezählt wurde: {moves}."
  not_connected: "Bitte warten Sie auf die Verbindung. Nicht gezählt wurde: {moves}."
  still_sending: "Ihr letzter Zug wird noch gesendet. Nicht gezählt wurde: {moves}."
  double_click: Ein Doppelklick zählt als ein Zug.
  history: Die bisherigen Züge
  history_move: Zug
  history_you: Sie
  history_robot: Roboter
  history_then: Danach
  small: klein
  large: groß
  tower: Turm
  grid: "Das Spielfeld. Sie stehen bei {place}."
  grid_key: Der Ring ist Ihr Team. Eine Zahl nennt die Punkte für das Betreten eines Feldes, eine mit ★ die für das Spielende dort.
  grid_range: "{axis} = {low} bis {high}"
  plane: "Der Tisch. Sie stehen bei {place}."
  plane_key: Der Ring ist Ihr Team, ein grüner Punkt ist ein Ziel.
  plane_values: Eine Zahl mit ★ gilt für das Spielende dort.
  steering: Ihre Richtung
  steering_help: Drücken Sie eine Richtung oder die Pfeiltasten.
  steering_diagonal: Zwei Tasten zugleich ergeben eine Diagonale.
  robots_turn: "Der Roboter ist dran. Ihr einziger Zug ist {moves}, daher wird er für Sie gemacht."
  road: Die Szene {scene}. Ihr Auto steht bei {place}.
  road_speed: Tempo {speed}
  road_turn: ganz abgebogen {gain}
  road_parking: P

  loading: Wird geladen …
  progress: Fortschritt in der Studie
  cannot_open: Die Studie lässt sich nicht öffnen
  own_code: "Ihr Fortsetzungscode lautet {code}. Bitte notieren Sie ihn: Damit können Sie in einem anderen Browser weitermachen."
  have_code: Ich habe einen Fortsetzungscode
  resume_code: Fortsetzungscode
  resume: Fortsetzen
  wrong_code: Das ist nicht der Fortsetzungscode zu diesem Link. Bitte prüfen Sie ihn, oder schreiben Sie der Studienleitung.
  hand_over: An die nächste Person übergeben
  start_afresh: Das sind nicht Sie? Neu beginnen
  title_released: Willkommen zurück
  released: Die Studienleitung hat diesen Browser freigegeben. Sie machen dort weiter, wo Sie aufgehört haben.
  begun_elsewhere: >-
    Sie haben diese Studie in einem anderen Browser begonnen. Bitte machen Sie dort weiter, oder geben Sie den dort
    angezeigten Fortsetzungscode ein. Wenn beides nicht geht, kann die Studienleitung Sie wieder freischalten.
  browser_used: >-
    Dieser Browser wurde bereits für die Studie benutzt, und jede Person braucht einen eigenen.
    Falls Sie das waren, öffnen Sie bitte Ihren ursprünglichen Link, oder geben Sie Ihren Fortsetzungscode ein.
  own_browser: In dieser Studie braucht jede Person einen eigenen Browser.
  returning: Mit diesem Browser wurde bereits teilgenommen. Auf dieser Seite endete die Teilnahme.
  no_id: Diese Adresse enthält keine Kennung. Bitte öffnen Sie die Studie über die Seite, die Sie eingeladen hat.
  placeholder: Der Link enthält noch den Platzhalter {id}. Bitte öffnen Sie ihn über die Studienplattform.
  bad_id: Die Kennung in diesem Link muss aus 1 bis {limit} druckbaren Zeichen bestehen. Bitte öffnen Sie ihn über die Studienplattform.
  full: Diese Studie hat bereits genug Teilnehmende. Vielen Dank für Ihr Interesse.
  needs_cookies: Diese Studie braucht Cookies, um Ihren Stand zu speichern. Bitte erlauben Sie sie, und laden Sie die Seite neu.
  too_fast: Zu viele Anfragen. Bitte warten Sie einen Moment.
  unsaved: Ihre Antwort lässt sich gerade nicht speichern. Bitte lassen Sie diese Seite geöffnet; sie versucht es erneut.
  reconnecting: Die Verbindung wird wiederhergestellt … Nichts geht verloren. Bitte lassen Sie diese Seite geöffnet.
  reconnecting_because: Die Verbindung wird wiederhergestellt … {reason}
  unreachable: Der Server ist nicht erreichbar.
  bad_answer: Der Server hat nicht richtig geantwortet (Fehler {status}).

  bench_title: Zusammenarbeit mit einem Roboter
  bench_welcome: Willkommen. Es geht gleich los.
  bench_score: Teampunkte
  bench_camera: Kamera
  bench_camera_view: Der Turm, wie die Kamera ihn sieht
  bench_camera_note: Die Kamera erkennt den Turm gerade nicht.
  bench_round: Runde {number} von {count}
  bench_rules: Gleich {match} · verschieden {mismatch} · jeder große Stein {large}
  bench_ready: Gleich geht es los
  bench_next: Der nächste Turm beginnt in Kürze.
  bench_shortly: Es geht gleich los.
  bench_clear: Bitte abräumen
  bench_clear_detail: Der Turm beginnt, sobald sein Platz frei ist.
  bench_person: Sie sind dran
  bench_person_detail: Setzen Sie einen Stein. Der Roboter hat schon gewählt.
  bench_choosing: Der Roboter wählt
  bench_choosing_detail: Bitte setzen Sie noch keinen Stein.
  bench_robot: Der Roboter ist dran
  bench_robot_detail: Bitte halten Sie die Hände fern.
  bench_hesitating: Der Roboter wartet kurz
  bench_hesitating_detail: Er bewegt sich gleich weiter. Bitte halten Sie die Hände fern.
  bench_picks: Der Roboter wählt {block}
  bench_picks_detail: Setzen Sie seinen Stein ({block}) auf den Turm.
  bench_probe: Bitte antworten Sie, bevor Sie den nächsten Stein setzen.
  bench_complete: Der Turm ist fertig
  bench_complete_detail: "Ihre gemeinsame Punktzahl: {points}."
  bench_plane_next: Das nächste Spiel beginnt in Kürze.
  bench_plane_clear_detail: Das Spiel beginnt, sobald der Tisch unter dem Arm frei ist.
  bench_plane_person_detail: Machen Sie Ihren Zug. Der Roboter hat schon gewählt.
  bench_plane_robot: Der Arm bewegt sich
  bench_plane_probe: Bitte antworten Sie vor Ihrem nächsten Zug.
  bench_plane_complete: Das Spiel ist zu Ende
  bench_plane_last: "Letzter Zug: Sie {you} · Roboter {robot}"
  bench_plane_picture: Die Ziele und der bisherige Weg des Arms
  bench_paused: Pause
  bench_stopped: Angehalten
  bench_paused_detail: Bitte halten Sie die Hände fern, und warten Sie auf die Versuchsleitung.
  bench_lost: Keine Verbindung
  bench_lost_detail: Die Anzeige hat ihren Server verloren. Sie verbindet sich von selbst wieder.
  scored: "{game} ergab {points} Punkte."
  scored_one: "{game} ergab {points} Punkt."

  title_query: Auf welche Situationen kommt es an?
  title_exposure: Das ist Auto {car}
  title_test: Sie fahren in Auto {car} mit
  shown_situations: So verhält sich dieses Auto in verschiedenen Situationen.
  shown_drive: Hier sehen Sie dieses Auto auf einer Fahrt.
  exhibit: "{caption} Seine Aktion: {action}."
  watch: Bitte sehen Sie sich die ganze Fahrt an. In {seconds} Sekunden geht es weiter.
  "yes": Ja
  "no": Nein

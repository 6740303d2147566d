# Every word that the package itself shows a participant. A protocol replaces any of them under
# `words`, by its key. What stands in {braces} is filled in. What games call their blocks, moves and
# types is replaced under `names`.
version: 1
words:
  decimal_mark: .

  # Titles
  title_instructions: Instructions
  title_comprehension: Check your understanding
  title_demographics: About you
  title_form: A few questions
  title_guess: Your guess
  title_preference: Your preference
  title_closing: Last questions
  title_end: Thank you
  title_tower: Tower {number} of {count}
  title_drive: Drive {number} of {count}
  title_game: Game {number} of {count}
  practice_tower: Practice tower
  practice_drive: Practice drive
  practice_game: Practice game

  # Forms
  consent: Do you agree to take part?
  agree: I agree
  disagree: I do not agree
  continue: Continue
  optional: (optional)
  saving: Saving your answers. The study goes on as soon as that is done.
  unanswered: "Please answer: {question}"
  too_long: "Please keep to {limit} characters: {question}"
  out_of_range: "Please give a number from {low} to {high}: {question}"
  ambiguous_number: "Please write this number without a separator for thousands: {question}"
  clear: Clear this answer
  untouched: Tap or click the line.
  can_lift: can lift {moves}
  can_do: can choose {moves}
  shares_help: Move the sliders. The shares always add up to 100%.
  slider_help: Move the slider toward the type that you think more likely.
  percent: "{share}%"
  earned: You have earned {amount} {currency}.
  completion_code: "Your completion code:"
  return_link: Return to the recruiting site

  # Games in a browser
  you: you
  robot: robot
  move_of: Move {number} of {count}
  move_of_at_most: Move {number} of at most {count}
  moves_made: After move {number}
  drive_complete: Drive complete
  game_complete: Game complete
  points: Points
  choose: Choose your move.
  last_drive: "You chose {human}, and the automated driver chose {robot}: {gain}."
  last_forced: "The robot chose {robot}: {gain}."
  last_unscored: You chose {human}, and the robot chose {robot}.
  last_game: "You chose {human}, and the robot chose {robot}: {gain}."
  sending: "You chose {moves}…"
  handover_worked: The handover worked.
  handover_failed: The handover failed, and brought no parts.
  dropped: The robot dropped its block.
  state_changed: "Now: {state}"
  state_unchanged: "Nothing changed: {state}"
  game_total: "Points in all: {points}"
  queued: "Next: {moves}"
  drive_over: "The drive was over, so this was not counted: {moves}."
  game_over: "The game was over, so this was not counted: {moves}."
  question_first: "A question comes first, so this was not counted: {moves}."
  not_connected: "Please wait for the connection. This was not counted: {moves}."
  still_sending: "Your last move is still on its way. This was not counted: {moves}."
  double_click: A double click counts as one move.
  history: The moves so far
  history_move: Move
  history_you: You
  history_robot: Robot
  history_then: Then
  small: small
  large: large
  tower: Tower
  grid: "The grid. You are at {place}."
  grid_key: The ring is your team. A number is what arriving there earns, and one with ★ is for ending there.
  grid_range: "{axis} = {low} to {high}"
  plane: "The table. You are at {place}."
  plane_key: The ring is your team, and a green dot is a goal.
  plane_values: A number with ★ is what ending there earns.
  steering: Your direction
  steering_help: Press a direction, or the arrow keys.
  steering_diagonal: Two keys together give a diagonal.
  robots_turn: "Robot’s turn. Your only move is {moves}, so it is made for you."
  road: The {scene} scene. Your car is at {place}.
  road_speed: speed {speed}
  road_turn: full turn {gain}
  road_parking: P

  # Coming and going online
  loading: Loading…
  progress: Progress through the study
  cannot_open: The study cannot be opened
  own_code: "Your resume code is {code}. Note it down: with it you can go on in another browser."
  have_code: I have a resume code
  resume_code: Resume code
  resume: Resume
  wrong_code: That is not the resume code of this link. Please check it, or write to the researcher.
  hand_over: Hand over to the next person
  start_afresh: Not you? Start afresh
  title_released: Welcome back
  released: The researcher has let you go on in this browser, where you left off.
  begun_elsewhere: >-
    You began this study in another browser. Please continue there, or enter the resume code that it showed you.
    If you have neither, write to the researcher, who can let you in again.
  browser_used: >-
    This browser has been used for this study already, and each person needs a browser of their own.
    If that was you, please open the link that you first came by, or enter your resume code.
  own_browser: In this study each person needs a browser of their own.
  returning: This browser has already been used to take part. This is the page on which that ended.
  no_id: This address does not say who you are. Please open the study from the site that recruited you.
  placeholder: The link still holds the placeholder {id}. Please open it from the platform.
  bad_id: The id in this link needs 1 to {limit} printable characters. Please open it from the platform.
  full: This study has all the participants it needs. Thank you for your interest.
  needs_cookies: This study needs cookies, to remember your place. Please allow them and reload.
  too_fast: Too many requests. Please wait a moment.
  unsaved: Your answer cannot be saved just now. Please keep this page open; it will try again.
  reconnecting: Reconnecting… Nothing is lost. Please keep this page open.
  reconnecting_because: Reconnecting… {reason}
  unreachable: The server cannot be reached.
  bad_answer: The server did not answer properly (error {status}).

  # The screen at the bench. Leave {reason} out to hide the camera's and the arm's own words, which
  # are English.
  bench_title: Working with a robot
  bench_welcome: Welcome. We will begin shortly.
  bench_score: Team score
  bench_camera: Camera
  bench_camera_view: The camera's view of the tower
  bench_camera_note: "{reason}"
  bench_round: Round {number} of {count}
  bench_rules: Same {match} · different {mismatch} · each large block {large}
  bench_ready: Get ready
  bench_next: The next tower will start shortly.
  bench_shortly: It will start shortly.
  bench_clear: Clear the table
  bench_clear_detail: The tower starts when its place is empty.
  bench_person: Your turn
  bench_person_detail: Stack one block. The robot has already chosen.
  bench_choosing: The robot is choosing
  bench_choosing_detail: Please wait before you stack.
  bench_robot: Robot’s turn
  bench_robot_detail: Please keep your hands clear.
  bench_hesitating: The robot is waiting a moment
  bench_hesitating_detail: It will move again. Please keep your hands clear.
  bench_picks: The robot picks {block}
  bench_picks_detail: Put its {block} block on the tower.
  bench_probe: Please answer before you stack again.
  bench_complete: Tower complete
  bench_complete_detail: Together you scored {points}.
  bench_plane_next: The next game will start shortly.
  bench_plane_clear_detail: The game starts when the table under the arm is empty.
  bench_plane_person_detail: Make your move. The robot has already chosen.
  bench_plane_robot: The arm is moving
  bench_plane_probe: Please answer before you move again.
  bench_plane_complete: Game complete
  bench_plane_last: "Last move: you {you} · robot {robot}"
  bench_plane_picture: The goals, and the arm's path so far
  bench_paused: Paused
  bench_stopped: Stopped
  bench_paused_detail: "{reason} Please keep your hands clear, and wait for the operator."
  bench_lost: Not connected
  bench_lost_detail: The display has lost its server. It will reconnect by itself.
  scored: "{game} scored {points} points."
  scored_one: "{game} scored {points} point."

  # The trust study
  title_query: Which situations matter?
  title_exposure: Meet car {car}
  title_test: You are riding in car {car}
  shown_situations: Here is what this car does in several situations.
  shown_drive: Here is this car on a drive.
  exhibit: "{caption} Its action: {action}."
  watch: Please watch the whole drive. You can continue in {seconds} seconds.
  "yes": "Yes"
  "no": "No"

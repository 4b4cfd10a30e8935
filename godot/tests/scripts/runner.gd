extends CharacterBody3D
## Runs along x, and jumps off floors and walls.

var stick := 0.0
var jump := false
var fire := false
var jumps := 0
var wall_jumps := 0
var health := 100.0:
	set(value):
		health = value
		sets += 1
var sets := 0

## What the player does, for the case to set.
var controls := {}
var on_step: Callable


func _gather_input() -> void:
	for input in controls:
		set(input, controls[input])
	controls.fire = false


func _step(delta: float) -> Variant:
	if on_step:
		on_step.call()
	velocity.x = 5.0 * stick
	if not is_on_floor():
		velocity.y -= 30.0 * delta
	if jump and (is_on_floor() or (is_on_wall() and velocity.y < 0)):
		jumps += 1
		wall_jumps += int(not is_on_floor())
		velocity.y = 5.0
	move_and_slide()
	return "shot" if fire else null

// How a ship moves. The server and its clients both run this, so a client need not wait to see its own move.

#ifndef SHIP_H
#define SHIP_H

#include <bunchwire.h>

#include <string.h>

#define SHIP_SPEED 10.0f

// What both ends use of the schema. It goes by name, so the server can gain properties.
struct space {
    bw_class ship, comet;
    bw_property ship_position;
};

// The action of a step that fires.
struct shot {
    float from[3];
};

// A ship's input is `push`, two floats from -1 to 1, and `fire`.
static void step_ship(void *user, const bw_step *step) {
    // cppcheck-suppress cstyleCast ; this is C as well
    const bw_property position = ((const struct space *)user)->ship_position;
    float push[2] = {0, 0};
    bool fire = false;
    struct shot shot = {{0, 0, 0}};
    bw_get_arg(step->endpoint, 0, BW_TYPE_F32, push, 2, NULL);
    bw_get_arg(step->endpoint, 1, BW_TYPE_BOOL, &fire, 1, NULL);
    bw_get(step->endpoint, step->pawn, position, BW_TYPE_F32, shot.from, 3, NULL);
    if (fire) bw_act(step->endpoint, &shot, sizeof shot);

    const float way = SHIP_SPEED * step->seconds;
    const float to[3] = {shot.from[0] + push[0] * way, shot.from[1] + push[1] * way, shot.from[2]};
    bw_set(step->endpoint, step->pawn, position, BW_TYPE_F32, to, 3);
}

// Has an endpoint predict ships and interpolate comets. `space` must last as long as it does.
static bw_status start_space(bw_endpoint *endpoint, const bw_schema *schema, struct space *space) {
    bw_status status = bw_find_class(schema, "Ship", &space->ship);
    if (status == BW_OK) status = bw_find_class(schema, "Comet", &space->comet);
    if (status == BW_OK) status = bw_find_property(schema, space->ship, "position", &space->ship_position);
    if (status != BW_OK) return status;

    bw_play_desc play;
    // cppcheck-suppress memsetClassFloat ; C and C++ share no other way to zero it
    memset(&play, 0, sizeof play);
    play.size = sizeof play;
    play.predicted = &space->ship;
    play.predicted_count = 1;
    play.interpolated = &space->comet;
    play.interpolated_count = 1;
    play.step_pawn = step_ship;
    play.user = space;
    return bw_start_play(endpoint, &play);
}

// The comet that is nearest to a shot in one view, or 0. The client asks this of what it now draws, and
// the server of the picture of the frame before, which the player answered.
static bw_actor nearest_comet(bw_endpoint *endpoint, bw_view view, const struct space *space, const struct shot *shot,
                              bw_transform *place) {
    bw_actor comets[64], nearest = 0;
    size_t count = 0;
    double least = 0;
    if (bw_list_actors_in(endpoint, view, space->comet, comets, 64, &count) != BW_OK) return 0;
    for (size_t i = 0; i < count; i++) {
        bw_transform at;
        if (bw_get_transform(endpoint, view, comets[i], &at) != BW_OK) continue;
        const double x = at.position[0] - shot->from[0], y = at.position[1] - shot->from[1];
        if (nearest == 0 || x * x + y * y < least) {
            nearest = comets[i];
            least = x * x + y * y;
            *place = at;
        }
    }
    return nearest;
}

#endif

// A dedicated server in C: comets circle the origin, and each player has a ship that can warp and hail.
// It describes its own classes, and writes them to a schema file for its clients.
//
//   server space.json 127.0.0.1:7777
//   bunchwire client --schema space.json '127.0.0.1:7777?PlayerName=Ann'
//   and there: rpc PAWN Warp [10,20,0]

#include <bunchwire.h>

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define FIELD(...) {.size = sizeof(bw_field_desc), __VA_ARGS__}
#define PLACE(called) FIELD(.name = called, .type_name = "f32", .array_len = 3, .step = 0.01, .min = -500, .max = 500)
#define RELIABLE_RPC(called, runs_on, fields) \
    {.size = sizeof(bw_rpc_desc), .name = called, .target = runs_on, .reliable = true, .args = fields, \
     .arg_count = COUNT(fields)}

enum { COMETS = 8, HAIL_BYTES = 40 };

static const bw_field_desc ship_properties[] = {
    PLACE("position"),
    FIELD(.name = "fuel", .type_name = "u8", .max = 100, .condition = "owner_only"),
};
static const bw_field_desc comet_properties[] = {
    PLACE("position"),
    FIELD(.name = "heading", .type_name = "angle", .bits = 10),
};
static const bw_field_desc warp_args[] = {PLACE("to")};
static const bw_field_desc hail_args[] = {FIELD(.name = "words", .type_name = "text", .max_len = HAIL_BYTES)};
static const bw_rpc_desc ship_rpcs[] = {
    RELIABLE_RPC("Warp", "server", warp_args),
    RELIABLE_RPC("Hail", "server", hail_args),
    RELIABLE_RPC("Hailed", "multicast", hail_args),
};
static const bw_class_desc classes[] = {
    {.size = sizeof(bw_class_desc), .name = "Ship", .position = "position", .cull_distance = 200,
     .properties = ship_properties, .property_count = COUNT(ship_properties),
     .rpcs = ship_rpcs, .rpc_count = COUNT(ship_rpcs)},
    {.size = sizeof(bw_class_desc), .name = "Comet", .position = "position", .cull_distance = 200,
     .properties = comet_properties, .property_count = COUNT(comet_properties)},
};

// The engine's own state, which is replicated straight from where it lies.
struct comet {
    float position[3];
    float heading;
    float orbit;
};

struct game {
    bw_endpoint *server;
    bw_class ship, comet;
    bw_property ship_position, ship_fuel, comet_position, comet_heading;
    bw_rpc warp, hail, hailed;
    bw_actor comet_actors[COMETS];
    struct comet comets[COMETS];
};

static volatile sig_atomic_t interrupted = 0;

static void on_signal(int number) {
    (void)number;
    interrupted = 1;
}

static bw_status check(bw_status status) {
    if (status < 0) {
        fprintf(stderr, "error: %s\n", bw_last_error());
        exit(1);
    }
    return status;
}

static void write_schema(const bw_schema *schema, const char *path) {
    char json[4096];
    check(bw_schema_to_json(schema, json, sizeof json, NULL));
    FILE *file = fopen(path, "w");
    if (file == NULL || fputs(json, file) == EOF || fclose(file) == EOF) {
        perror(path);
        exit(1);
    }
}

static void start(struct game *game, const char *schema_path, const bw_options *options) {
    bw_schema *schema = NULL;
    check(bw_schema_create(classes, COUNT(classes), &schema));
    write_schema(schema, schema_path);
    check(bw_find_class(schema, "Ship", &game->ship));
    check(bw_find_property(schema, game->ship, "position", &game->ship_position));
    check(bw_find_property(schema, game->ship, "fuel", &game->ship_fuel));
    check(bw_find_rpc(schema, game->ship, "Warp", &game->warp));
    check(bw_find_rpc(schema, game->ship, "Hail", &game->hail));
    check(bw_find_rpc(schema, game->ship, "Hailed", &game->hailed));
    check(bw_find_class(schema, "Comet", &game->comet));
    check(bw_find_property(schema, game->comet, "position", &game->comet_position));
    check(bw_find_property(schema, game->comet, "heading", &game->comet_heading));

    check(bw_server_create(schema, options, &game->server));
    check(bw_schema_destroy(schema));

    for (int i = 0; i < COMETS; i++) {
        game->comets[i] = (struct comet){.heading = (float)i, .orbit = 10.0f * (float)(i + 1)};
        check(bw_spawn(game->server, game->comet, &game->comet_actors[i]));
    }
}

static void give_ship(const struct game *game, bw_player player) {
    const int fuel = 100;
    bw_actor ship = 0;
    check(bw_spawn(game->server, game->ship, &ship));
    check(bw_set(game->server, ship, game->ship_fuel, BW_TYPE_I32, &fuel, 1));
    check(bw_possess(game->server, player, ship));
}

static void warp(const struct game *game, const bw_event *call) {
    int fuel = 0;
    check(bw_get(game->server, call->actor, game->ship_fuel, BW_TYPE_I32, &fuel, 1, NULL));
    if (fuel == 0) {
        check(bw_kick(game->server, call->player, "out of fuel"));
        return;
    }
    float to[3];
    check(bw_get_arg(game->server, 0, BW_TYPE_F32, to, COUNT(to), NULL));
    check(bw_set(game->server, call->actor, game->ship_position, BW_TYPE_F32, to, COUNT(to)));
    fuel -= 50;
    check(bw_set(game->server, call->actor, game->ship_fuel, BW_TYPE_I32, &fuel, 1));
}

static void hail(const struct game *game, const bw_event *call) {
    char words[HAIL_BYTES + 1];
    bw_value argument = {.type = BW_TYPE_TEXT, .data = words};
    check(bw_get_arg(game->server, 0, BW_TYPE_TEXT, words, sizeof words, &argument.count));
    check(bw_call(game->server, call->actor, game->hailed, &argument, 1));
}

static void on_event(const struct game *game, const bw_event *event) {
    switch (event->kind) {
    case BW_EVENT_JOINED:
        printf("player %u %s\n", (unsigned)event->player, event->resumed ? "resumed" : "joined");
        if (event->pawn == 0) give_ship(game, event->player);
        break;
    case BW_EVENT_LEFT:
        printf("player %u left\n", (unsigned)event->player);
        break;
    case BW_EVENT_RPC:
        if (event->rpc == game->warp) warp(game, event);
        if (event->rpc == game->hail) hail(game, event);
        break;
    case BW_EVENT_WARNING:
        fprintf(stderr, "warning: %s\n", event->text);
        break;
    default:
        break;
    }
}

static void move_comets(struct game *game) {
    for (struct comet *comet = game->comets; comet < game->comets + COMETS; comet++) {
        comet->heading = fmodf(comet->heading + 0.5f / comet->orbit, 6.2831853f);
        comet->position[0] = comet->orbit * sinf(comet->heading);
        comet->position[1] = comet->orbit * -cosf(comet->heading);
    }
    check(bw_set_many(game->server, game->comet_actors, COMETS, game->comet_position, BW_TYPE_F32,
                      game->comets[0].position, 3, sizeof(struct comet)));
    check(bw_set_many(game->server, game->comet_actors, COMETS, game->comet_heading, BW_TYPE_F32,
                      &game->comets[0].heading, 1, sizeof(struct comet)));
}

int main(int argc, char *argv[]) {
    if (argc < 3) {
        fputs("usage: server SCHEMA_FILE_TO_WRITE ADDRESS [KEY=VALUE...]\n", stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);

    struct game game = {0};
    const bw_options options = {.size = sizeof options,
                                .listen = argv[2],
                                .settings = (const char *const *)argv + 3,
                                .setting_count = (size_t)argc - 3};
    start(&game, argv[1], &options);
    bw_endpoint_info info = {.size = sizeof info};
    check(bw_get_endpoint_info(game.server, &info));
    printf("listening on port %u\n", (unsigned)info.port);

    while (info.state != BW_STATE_CLOSED) {
        check(bw_wait_tick(game.server));
        const uint64_t now = bw_now();
        check(bw_begin_frame(game.server, now));
        bw_event event = {.size = sizeof event};
        while (check(bw_poll_event(game.server, &event)) == BW_OK) on_event(&game, &event);
        move_comets(&game);
        if (interrupted) {
            interrupted = 0;
            check(bw_shut_down(game.server, "closing time"));
        }
        check(bw_end_frame(game.server, now));
        check(bw_get_endpoint_info(game.server, &info));
    }
    check(bw_endpoint_destroy(game.server));
    return 0;
}

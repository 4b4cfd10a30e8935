// A C++ client of server.c. It predicts its ship, which flies east and fires, and interpolates the comets.
// Kill it and start it again, and it has the same ship.
//
//   server space.json 127.0.0.1:7777
//   client space.json '127.0.0.1:7777?PlayerName=Ann' keys

#include "ship.h"

#include <array>
#include <csignal>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>

namespace {

volatile std::sig_atomic_t interrupted = 0;

bw_status check(bw_status status) {
    if (status < 0) throw std::runtime_error(bw_last_error());
    return status;
}

template <typename Struct> Struct sized() {
    Struct value{};
    value.size = sizeof value;
    return value;
}

using Schema = std::unique_ptr<bw_schema, decltype(&bw_schema_destroy)>;
using Endpoint = std::unique_ptr<bw_endpoint, decltype(&bw_endpoint_destroy)>;

Schema load_schema(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error("cannot read " + path);
    const std::string json(std::istreambuf_iterator<char>(file), {});
    bw_schema *schema = nullptr;
    check(bw_schema_from_json(json.data(), json.size(), &schema));
    return {schema, bw_schema_destroy};
}

Endpoint create_client(const bw_schema *schema, const bw_options &options) {
    bw_endpoint *client = nullptr;
    check(bw_client_create(schema, &options, &client));
    return {client, bw_endpoint_destroy};
}

class Game {
  public:
    Game(const bw_schema *schema, const bw_options &options) : client(create_client(schema, options)) {
        check(start_space(client.get(), schema, &ids));
    }

    void play(const char *url) {
        check(bw_open(client.get(), url));
        do {
            check(bw_wait_tick(client.get())); // An engine has its own pace.
            frame();
        } while (info.state != BW_STATE_CLOSED);
    }

  private:
    void frame() {
        const uint64_t now = bw_now();
        check(bw_begin_frame(client.get(), now));
        take_events();
        check(bw_get_endpoint_info(client.get(), &info));
        if (info.pawn != 0) steer();
        check(bw_simulate(client.get()));
        take_events();
        draw();
        if (interrupted != 0) {
            interrupted = 0;
            check(bw_disconnect(client.get()));
        }
        check(bw_end_frame(client.get(), now));
    }

    // Stands for the player: fly for 60 frames, and fire in every 30th.
    void steer() {
        if (!is_drawn) return;
        frames++;
        const std::array<float, 2> push{frames <= 60 ? 1.0f : 0.0f, 0.0f};
        const bool fire = frames % 30 == 0;
        const bw_value input[]{{BW_TYPE_F32, push.data(), push.size()}, {BW_TYPE_BOOL, &fire, 1}};
        check(bw_set_input(client.get(), info.pawn, input, std::size(input)));
    }

    void draw() {
        bw_transform drawn, sent;
        is_drawn = bw_get_transform(client.get(), BW_VIEW_DRAWN, info.pawn, &drawn) == BW_OK;
        if (!is_drawn || frames == 0 || frames % 30 != 0) return;
        check(bw_get_transform(client.get(), BW_VIEW_CURRENT, info.pawn, &sent));
        const double lead = drawn.position[0] - sent.position[0];
        std::cout << "the ship is at " << drawn.position[0] << ", " << lead << " ahead of the server's word, after "
                  << info.corrections << " corrections\n";
    }

    void take_events() {
        auto event = sized<bw_event>();
        while (check(bw_poll_event(client.get(), &event)) == BW_OK) on_event(event);
    }

    void on_event(const bw_event &event) {
        switch (event.kind) {
        case BW_EVENT_JOINED:
            std::cout << (event.resumed ? "resumed" : "joined") << " with pawn " << event.pawn << '\n';
            break;
        case BW_EVENT_ACTION:
            show_shot(*static_cast<const shot *>(event.data));
            break;
        case BW_EVENT_OVERRULED:
            std::cout << "the shot did not count\n";
            break;
        case BW_EVENT_CLOSED:
            std::cout << "closed: " << event.text << '\n';
            break;
        case BW_EVENT_WARNING:
            std::cerr << "warning: " << event.text << '\n';
            break;
        default:
            break;
        }
    }

    void show_shot(const shot &fired) {
        bw_transform at{};
        const bw_actor comet = nearest_comet(client.get(), BW_VIEW_DRAWN, &ids, &fired, &at);
        std::cout << "fired at comet " << comet << " at " << at.position[0] << ' ' << at.position[1] << '\n';
    }

    space ids{};
    Endpoint client;
    bw_endpoint_info info = sized<bw_endpoint_info>();
    bool is_drawn = false;
    int frames = 0;
};

} // namespace

int main(int argc, char *argv[]) {
    if (argc < 4) {
        std::cerr << "usage: client SCHEMA_FILE URL STATE_DIR [KEY=VALUE...]\n";
        return 2;
    }
    if (bw_version_number() < BW_VERSION_NUMBER) {
        std::cerr << "Bunchwire " << bw_version() << " is older than this program\n";
        return 1;
    }
    std::cout << std::unitbuf << std::fixed << std::setprecision(2);
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = 1; });
    auto options = sized<bw_options>();
    options.state_dir = argv[3]; // The player's key is kept here, and is what resumes the pawn.
    options.settings = argv + 4;
    options.setting_count = static_cast<size_t>(argc) - 4;
    try {
        Game(load_schema(argv[1]).get(), options).play(argv[2]);
    } catch (const std::exception &error) {
        std::cerr << "error: " << error.what() << '\n';
        return 1;
    }
}

#include "model/drive.h"

#include <math.h>

struct drive drive_new(struct design design) {
    size_t others = design.segment_bytes > 0 ? design.segments - 1 : 0;
    return (struct drive){
        .design = design,
        .low = INFINITY,
        .high = -INFINITY,
        .limit = -INFINITY,
        .promised = -INFINITY,
        .others = segments_new(others),
    };
}

/** The time until a sector comes round that is `ahead` of the head, or behind it. */
static double within_turn(const struct design *design, double ahead) {
    double rest = fmod(ahead, design->turn);
    return rest < 0 ? rest + design->turn : rest;
}

static double track_of(const struct design *design, double place) {
    return round((place - fmod(place, design->turn)) / design->turn);
}

static double seek_time(const struct design *design, double from, double to) {
    double distance = fabs(to - from);
    if (isinf(distance)) {
        return design->average_seek;
    }
    if (distance >= design->turn) {
        double stroke = distance / design->full_stroke;
        return design->track_seek + design->curved * pow(stroke, design->power) + design->linear * stroke;
    }
    /* Tracks are skewed, so that moving forward onto the next loses nothing. */
    return track_of(design, to) < track_of(design, from) ? design->track_seek : 0;
}

static double read_ahead_limit(const struct design *design, struct command command) {
    return command.end + fmin(design->read_ahead, design->segment_bytes) * command.pace;
}

/** Read-ahead goes on until the drive has decoded this command. A full segment drops its oldest. */
static void read_ahead_until(struct drive *drive, struct command command) {
    drive->head += command.idle + drive->design.overhead;
    if (drive->head > drive->high) {
        drive->high = fmin(drive->head, drive->limit);
    }
    double longest = drive->design.segment_bytes * command.pace;
    if (drive->high - drive->low > longest) {
        drive->low = drive->high - longest;
    }
}

/** Whether a read starts in the open segment, or on its way there. */
static bool in_open_segment(const struct drive *drive, struct command command) {
    double longest_skip = drive->design.read_through ? drive->design.turn : 0;
    return drive->low <= command.start && command.start <= drive->limit &&
           command.start - drive->high <= longest_skip;
}

static double serve_from_open_segment(struct drive *drive, struct command command) {
    double limit = read_ahead_limit(&drive->design, command);
    if (limit > drive->limit) {
        if (drive->head > drive->limit) { /* It had stopped, and the next sector must come round again. */
            drive->head = drive->limit - within_turn(&drive->design, drive->limit - drive->head);
        }
        drive->limit = limit;
    }
    double time = command.bus;
    if (command.end > drive->high) {
        double wait = fmax(command.start, drive->high) - drive->head;
        drive->spent.waiting += wait;
        if (command.start > drive->high) {
            time += wait;
        }
        time = fmax(time, command.end - drive->head);
        drive->high = command.end;
    }
    drive->head += time;
    return time;
}

/** Read on to the promised place, and return the time that this takes. */
static double keep_promise(struct drive *drive) {
    if (drive->high >= drive->promised) {
        return 0;
    }
    double time = drive->promised - drive->head;
    drive->head = drive->high = drive->promised;
    return time;
}

/** A miss abandons any further read-ahead, and opens a segment that holds all from `first` on. */
static double serve_from_platter(struct drive *drive, struct command command, double first) {
    const struct design *design = &drive->design;
    if (drive->others.most && drive->high > drive->low) {
        segments_add(&drive->others, drive->low, drive->high);
    }
    double distance = fabs(command.start - drive->high);
    double seek = seek_time(design, drive->high, command.start);
    bool any_angle = isinf(distance) || (design->mean_wait && distance >= design->turn);
    double wait = any_angle ? design->turn / 2 : within_turn(design, command.start - drive->head - seek);
    drive->spent.seeks += seek > 0;
    drive->spent.seeking += seek;
    drive->spent.waiting += wait;

    /* The bus works while the sectors pass, and the slower of the two decides. */
    drive->head = fmax(command.end, command.start + command.bus);
    drive->low = design->read_behind && !command.write ? fmin(command.start - wait, first) : first;
    drive->high = command.end;
    drive->limit = command.write ? command.end : read_ahead_limit(design, command);
    drive->promised = fmin(drive->limit, command.end + design->least_read_ahead * command.pace);
    return seek + wait + (drive->head - command.start);
}

double drive_serve(struct drive *drive, struct command command) {
    read_ahead_until(drive, command);
    if (!command.write && in_open_segment(drive, command)) {
        return serve_from_open_segment(drive, command);
    }
    struct segment *segment = segments_find(&drive->others, command.start);
    if (command.write || command.start > segment->high) {
        double delay = keep_promise(drive);
        return delay + serve_from_platter(drive, command, command.start);
    }
    if (command.end <= segment->high) { /* A hit in another segment does not disturb read-ahead. */
        segments_use(&drive->others, segment);
        drive->head += command.bus;
        return command.bus;
    }
    /* The drive reads on from that segment's end, so the command starts there. */
    double first = segment->low;
    command.start = segment->high;
    segments_drop(&drive->others, segment);
    double delay = keep_promise(drive);
    return delay + serve_from_platter(drive, command, first);
}

size_t drive_soonest(const struct drive *drive, const struct command *queue, size_t count) {
    if (isinf(drive->high)) {
        return 0;
    }
    const struct design *design = &drive->design;
    double head = drive->head + design->overhead;
    double high = fmax(drive->high, fmin(head, drive->limit));
    double low = fmax(drive->low, high - design->segment_bytes * queue[0].pace);
    size_t best = 0;
    double least = INFINITY;
    for (size_t index = 0; index < count; index++) {
        double start = queue[index].start, end = queue[index].end;
        bool open = low <= start && start <= high && (end <= high || head <= drive->limit);
        if (open || end <= segments_find(&drive->others, start)->high) {
            return index;
        }
        double seek = seek_time(design, high, start);
        double delay = seek + within_turn(design, start - head - seek);
        if (delay < least) {
            best = index;
            least = delay;
        }
    }
    return best;
}

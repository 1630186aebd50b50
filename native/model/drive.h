/* A rotating drive at work: its arm, its platters and its cache, from one command to the next.
 *
 * A place on the disk is given in seconds: the time that a sequential read from the first sector takes to
 * reach it. So the head gains one unit a second on every track, a place's angle is its remainder after whole
 * turns, and the arm's travel is in proportion to the difference of two places.
 */
#pragma once

#include "model/segments.h"

#include <stdbool.h>

/** Times are in seconds. fslab/diskmodel/mechanism.py repeats this struct and the next two. */
struct design {
    double turn;
    double overhead;
    double full_stroke; /* the last place */
    double average_seek;
    /* A seek over a share s of the full stroke takes track_seek + curved * s^power + linear * s. */
    double track_seek, curved, power, linear;
    uint64_t segments;
    double segment_bytes;
    double read_ahead;       /* in bytes */
    double least_read_ahead; /* so much of it is finished even if a miss is waiting */
    bool read_behind;
    bool read_through;
    /* No data sheet says at what angle a distant sector lies. The model's own layout gives each an angle,
     * which is right for the spread of many waits and arbitrary for any one. With this, a jump of a track or
     * more waits half a turn instead. */
    bool mean_wait;
};

struct command {
    double start, end;
    double bus;   /* its time on the bus */
    double pace;  /* the seconds that a byte takes to pass the head there */
    double idle;  /* the time before it */
    double write; /* 0 or 1 */
};

/** The seeks, their time, and the time spent waiting for sectors. */
struct positioning {
    uint64_t seeks;
    double seeking, waiting;
};

struct drive {
    struct design design;
    /* The open segment holds `low` to `high`, where the arm is, and read-ahead fills it up to `limit`. */
    double low, high, limit;
    double promised; /* read-ahead goes at least this far before the arm leaves */
    double head; /* the place that the head would have reached had it never stopped reading */
    struct segments others;
    struct positioning spent;
};

/** A drive with an empty cache and its arm anywhere. */
struct drive drive_new(struct design design);

/** Serve a command, and return its time without the overhead. */
double drive_serve(struct drive *drive, struct command command);

/** The index of the oldest queued read that is cached, or else of the one that comes round first. */
size_t drive_soonest(const struct drive *drive, const struct command *queue, size_t count);

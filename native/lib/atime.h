/*
 * Reading a user's file without moving its access time. Shells and mail programs announce new mail when an
 * mbox was written after it was last read.
 */
#pragma once

/**
 * open() for reading. Safe in any thread.
 *
 * Linux keeps the time for the file's owner and for root, and macOS for anyone. FreeBSD cannot, so there the
 * time of an mbox with new mail is put back when the program exits, if its owner or root runs it.
 */
int atime_open(const char *path, int flags);
